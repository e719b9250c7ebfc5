import { useState } from "preact/hooks";
import { Checkbox, Select } from "../kit/form.jsx";
import { useLink, useParam } from "../kit/mount.jsx";
import { Button, Dialog, Field, Problem } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";

export function Convert({ detail, close }) {
  const link = useLink();
  const { key, connection } = detail.ticket;
  const current = useParam("workspace");
  const { data: workspaces = [] } = useQuery("workspace.list");
  const [error, setError] = useState();
  const [typed, setTyped] = useState({ comment: false });
  const workspace = typed.workspace ?? current ?? workspaces[0]?.name;
  const { data: branches = [] } = useQuery("workspace.branches", { workspace });
  const { task_title: title, task_prompt: prompt, task_priority: priority } = detail;
  const base = branches.includes(typed.base) ? typed.base : branches[0];
  const fields = { title, prompt, priority, ...typed, workspace, base };
  const set = (name, value) => setTyped({ ...typed, [name]: value });
  const bind = (name) => ({
    class: "input",
    value: fields[name],
    onInput: (e) => set(name, e.target.value),
  });
  const convert = (start) =>
    link
      .call("ticket.convert", { ...fields, priority: +fields.priority, key, connection, start })
      .then((task) => {
        close();
        link.navigate({ screen: null, workspace: task.workspace, task: task.id, view: null });
      }, setError);

  return (
    <Dialog title={`Convert ${key}`} onClose={close}>
      <Field label="Title">
        <input {...bind("title")} />
      </Field>
      <Field label="Prompt">
        <textarea rows={8} {...bind("prompt")} />
      </Field>
      <div class="fields narrow">
        <Field label="Workspace">
          <Select options={workspaces.map(({ name }) => name)} {...bind("workspace")} />
        </Field>
        <Field label="Base branch">
          <Select options={branches} {...bind("base")} />
        </Field>
        <Field label="Priority">
          <input type="number" {...bind("priority")} />
        </Field>
      </div>
      <Checkbox onChange={(on) => set("comment", on)}>
        Name the task in a comment on the ticket
      </Checkbox>
      <Problem error={error} />
      <div class="actions">
        <Button kind="quiet" onClick={close}>
          Cancel
        </Button>
        <Button onClick={() => convert(false)}>Add for later</Button>
        <Button kind="primary" onClick={() => convert(true)}>
          Start task
        </Button>
      </div>
    </Dialog>
  );
}
