import { useState } from "preact/hooks";
import { useLink } from "../../kit/mount.jsx";
import { Button, Dialog, Field, Problem, plural } from "../../kit/parts.jsx";

export default function SaveAsWorkflow({ tasks }) {
  const link = useLink();
  const [name, setName] = useState(null);
  const [error, setError] = useState();
  const close = () => setName(null);
  const save = () =>
    link.call("workflow.from-tasks", { name, tasks: tasks.map(({ id }) => id) }).then((saved) => {
      close();
      link.navigate({ screen: "workflows", workflow: saved.id });
    }, setError);
  return (
    <>
      <Button kind="quiet" onClick={() => setName("")}>
        Save as workflow
      </Button>
      {name !== null && (
        <Dialog small title="Save as a workflow" onClose={close}>
          <p class="muted">
            {plural(tasks.length, "task")} will become its steps, with their prompts, agents and
            arrows.
          </p>
          <Field label="Name">
            <input class="input" value={name} onInput={({ target }) => setName(target.value)} />
          </Field>
          <Problem error={error} />
          <div class="actions">
            <Button onClick={close}>Cancel</Button>
            <Button kind="primary" disabled={!name.trim()} onClick={save}>
              Save
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}
