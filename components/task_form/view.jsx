import TaskOptions from "additions:task_options";
import { useState } from "preact/hooks";
import { useLink, usePushed } from "../kit/mount.jsx";
import {
  Button,
  capitalised,
  Dialog,
  Field,
  Problem,
  StateLabel,
  useDraft,
} from "../kit/parts.jsx";

export { default as css } from "./view.css";

const PERMISSIONS = {
  plan: "Plan only",
  ask: "Ask for everything",
  edits: "Edit files, ask for the rest",
  auto: "Never ask",
};

const Select = ({ options, ...rest }) => (
  <select class="input" {...rest}>
    {options.map(([value, label]) => (
      <option key={value} value={value}>
        {label}
      </option>
    ))}
  </select>
);

function Predecessors({ others, after, toggle }) {
  return (
    <fieldset class="after">
      <legend>Start after</legend>
      <div>
        {others.map((task) => (
          <label class="row" key={task.id}>
            <input type="checkbox" checked={after.includes(task)} onChange={() => toggle(task)} />
            <span class="clip grow">{task.title}</span>
            <StateLabel state={task.state} />
          </label>
        ))}
      </div>
    </fieldset>
  );
}

function Form({ form: { workspace, runtimes, branches, others, task }, close }) {
  const link = useLink();
  const [draft, setDraft] = useDraft(`prompt.${task?.id ?? workspace.name}`);
  const [after, setAfter] = useState([]);
  const [error, setError] = useState();
  const [extra, setExtra] = useState({});
  const setMore = (changes) => setExtra((old) => ({ ...old, ...changes }));
  const [values, setValues] = useState({
    runtime: workspace.runtime,
    permissions: "edits",
    base: branches[0],
    priority: 0,
    finish: false,
    ...task,
  });
  const prompt = draft || (task?.prompt ?? "");
  const runtime = runtimes.find(({ name }) => name === values.runtime);
  const can = (what) => runtime.can.includes(what);
  const set = (changes) => setValues((old) => ({ ...old, ...changes }));
  const bind = (name) => ({
    value: values[name] ?? "",
    onInput: ({ target }) => set({ [name]: target.value }),
  });
  const toggle = (other) => {
    if (!after.length) set({ base: other.base });
    setAfter(after.includes(other) ? after.filter((t) => t !== other) : [...after, other]);
  };

  const save = (start) => {
    const { title, base, finish, permissions } = values;
    const fields = {
      ...extra,
      ...{ prompt, base, finish, permissions, runtime: runtime.name },
      title: title || null,
      priority: +values.priority,
      command: runtime.name === "command" ? (values.command ?? "") : null,
      model: (can("model") && values.model) || "",
      effort: (can("effort") && values.effort) || "",
    };
    const placing = { workspace: workspace.name, after: after.map(({ id }) => id), start };
    const request = task
      ? link.call("task.edit", { ...fields, id: task.id })
      : link.call("task.add", { ...fields, ...placing });
    return request.then(({ id }) => {
      setDraft("");
      close({ task: id, view: null, screen: null });
    }, setError);
  };

  const atOnce = after.every(({ state }) => state === "merged");
  return (
    <>
      <textarea
        class="input prompt"
        aria-label="Prompt"
        placeholder="What should the agent do?"
        autofocus
        value={prompt}
        onInput={({ target }) => setDraft(target.value)}
        onKeyDown={(e) => e.key === "Enter" && (e.metaKey || e.ctrlKey) && !e.repeat && save(true)}
      />
      <div class="fields">
        <Field label="Title">
          <input class="input" placeholder="The prompt's first line" {...bind("title")} />
        </Field>
        <Field label="Agent">
          <Select options={runtimes.map(({ name, label }) => [name, label])} {...bind("runtime")} />
        </Field>
      </div>
      {runtime.problem && <Problem error={{ cause: runtime.problem }} />}
      {runtime.name === "command" && (
        <Field label="Command">
          <input class="input" placeholder="It gets the prompt as input" {...bind("command")} />
        </Field>
      )}
      {!task && others.length > 0 && <Predecessors others={others} after={after} toggle={toggle} />}
      <details>
        <summary>More options</summary>
        <div class="fields">
          <Field label="Base branch">
            <Select options={branches.map((name) => [name, name])} {...bind("base")} />
          </Field>
          {can("permissions") && (
            <Field label="Permissions">
              <Select options={Object.entries(PERMISSIONS)} {...bind("permissions")} />
            </Field>
          )}
          {can("model") && (
            <Field label="Model">
              <input class="input" placeholder="Default" {...bind("model")} />
            </Field>
          )}
          {can("effort") && (
            <Field label="Effort">
              <Select
                options={[["", "Default"], ...runtime.efforts.map((e) => [e, capitalised(e)])]}
                {...bind("effort")}
              />
            </Field>
          )}
          <Field label="Priority">
            <input class="input" type="number" {...bind("priority")} />
          </Field>
          <label class="row">
            <input
              type="checkbox"
              checked={values.finish}
              onChange={({ target }) => set({ finish: target.checked })}
            />
            Go to review when the turn ends
          </label>
          <TaskOptions values={values} extra={extra} set={setMore} workspace={workspace} />
        </div>
      </details>
      <Problem error={error} />
      {after.length > 0 && (
        <p class="muted">
          {atOnce
            ? "These are already merged, so the task starts at once."
            : "It starts by itself when all of these are merged."}
        </p>
      )}
      <div class="actions">
        <Button kind="quiet" onClick={() => close()}>
          Cancel
        </Button>
        {!task && !after.length && <Button onClick={() => save(false)}>Add for later</Button>}
        <Button kind="primary" onClick={() => save(true)}>
          {task ? "Save" : atOnce ? "Start task" : "Add task"}
        </Button>
      </div>
    </>
  );
}

export default function TaskForm() {
  const link = useLink();
  const { form, failed } = usePushed();
  const close = (changes) => {
    link.emit("form", null);
    link.navigate({ dialog: null, form: null, ...changes });
  };
  if (!form && !failed) return null;
  return (
    <Dialog title={form?.task ? "Edit task" : "New task"} onClose={() => close()}>
      {form ? <Form form={form} close={close} /> : <Problem error={failed} />}
    </Dialog>
  );
}
