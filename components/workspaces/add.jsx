import { useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { Button, Problem } from "../kit/parts.jsx";

export function AddWorkspace() {
  const link = useLink();
  const [error, setError] = useState();
  const add = (event) => {
    event.preventDefault();
    const form = event.currentTarget;
    link.call("workspace.add", { path: form.elements.path.value }).then(({ name }) => {
      form.reset();
      setError();
      link.navigate({ screen: null, workspace: name });
    }, setError);
  };
  return (
    <form class="stack" style="width: 100%" onSubmit={add}>
      <div class="row">
        <input
          class="input"
          name="path"
          aria-label="Repository path"
          placeholder="~/code/my-project"
          autocapitalize="off"
          spellcheck={false}
          required
        />
        <Button kind="primary" type="submit">
          Add repository
        </Button>
      </div>
      <Problem error={error} />
    </form>
  );
}
