import { useState } from "preact/hooks";
import { FormDialog } from "../../kit/form.jsx";
import { useLink } from "../../kit/mount.jsx";
import { Button, Field, plural } from "../../kit/parts.jsx";

export default function SaveAsWorkflow({ tasks }) {
  const link = useLink();
  const [name, setName] = useState(null);

  const close = () => setName(null);
  const save = () =>
    link.call("workflow.from-tasks", { name, tasks: tasks.map(({ id }) => id) }).then((saved) => {
      link.navigate({ screen: "workflows", workflow: saved.id });
    });
  return (
    <>
      <Button kind="quiet" onClick={() => setName("")}>
        Save as workflow
      </Button>
      {name !== null && (
        <FormDialog
          small
          title="Save as a workflow"
          verb="Save"
          disabled={!name.trim()}
          onSubmit={save}
          onClose={close}
        >
          <p class="muted">
            {plural(tasks.length, "task")} will become its steps, with their prompts, agents and
            arrows.
          </p>
          <Field label="Name">
            <input class="input" value={name} onInput={({ target }) => setName(target.value)} />
          </Field>
        </FormDialog>
      )}
    </>
  );
}
