import TaskOptions from "additions:task_options";
import { useRef, useState } from "preact/hooks";
import { moveDraft, useDraft } from "../kit/draft.js";
import { Checkbox, More, Select } from "../kit/form.jsx";
import { useLink, usePushed } from "../kit/mount.jsx";
import { Button, Dialog, Field, Problem, StateLabel } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";
import { WorkspaceSwitch } from "../kit/workspace.jsx";
import { Chip, useAttachments } from "./attachments.jsx";
import { AgentFields, ExactCommand, ExtraFields, useChoice, usePreview } from "./choice.jsx";
import { ENFORCERS, emptyLimitsIn, LimitFields, limitsIn, SandboxSwitch } from "./fields.jsx";
import { once, Prompt } from "./prompt.jsx";
import { QuickForm } from "./quick.jsx";

export { default as css } from "./view.css";

const CONDITIONS = {
  merged: "are merged",
  ready: "are ready for review",
  failed: "have failed",
};

const MANY = 8;

function Predecessors({ others, after, toggle }) {
  const [query, setQuery] = useState("");
  const fits = (task) =>
    after.includes(task) || task.title.toLowerCase().includes(query.toLowerCase());
  return (
    <fieldset class="field after" aria-label="Start after">
      {others.length > MANY && (
        <input
          class="input"
          type="search"
          aria-label="Find a predecessor"
          placeholder="Find a task"
          onInput={({ target }) => setQuery(target.value)}
        />
      )}
      <div>
        {others.filter(fits).map((task) => (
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

const Shown = ({ title, children }) => (
  <div class="field">
    <span>{title}</span>
    <div class="stack">{children}</div>
  </div>
);

function Advanced({ choice, workspace, preview }) {
  const { data: here } = useQuery("limits.show");
  const asked = { workspace: workspace.name, agent: choice.values.agent };
  const { data: inherited } = useQuery("limits.inherited", asked);
  const forced = Boolean(inherited?.sandbox);
  const sandbox = forced || Boolean(choice.values.sandbox);
  return (
    <>
      <LimitFields bind={choice.bind} defaults={inherited} />
      <p class="hint">{ENFORCERS[here?.enforced_by]}</p>
      <SandboxSwitch
        checked={sandbox}
        disabled={forced}
        onChange={(on) => choice.set({ sandbox: on })}
      />
      {sandbox && here?.sandbox_problem && <Problem error={{ cause: here.sandbox_problem }} />}
      <ExactCommand preview={preview} />
    </>
  );
}

function Form({ form, close }) {
  const { workspace, runtimes, agents, library, branches, others, task } = form;
  const link = useLink();
  const draftKey = `prompt.${task?.id ?? workspace.name}`;
  const [draft, setDraft] = useDraft(draftKey);
  const [after, setAfter] = useState(() => others.filter(({ id }) => form.after.includes(id)));
  const [error, setError] = useState();

  const [detach, setDetach] = useState([]);
  const [extra, setExtra] = useState({});
  const setMore = (changes) => setExtra((old) => ({ ...old, ...changes }));
  const files = useAttachments(draftKey);
  const base = after[0]?.base ?? branches[0];
  const usual = { runtime: workspace.runtime, base, priority: 0, finish: false, on: "merged" };
  const choice = useChoice({ ...usual, ...task }, runtimes);
  const { values, set, bind } = choice;
  const saved = agents.find(({ name }) => name === values.agent);
  const prompt = draft || (task?.prompt ?? "");
  const toggle = (other) => {
    if (!after.length) set({ base: other.base });
    const rest = after.filter(({ id }) => id !== other.id);
    setAfter(rest.length < after.length ? rest : [...after, other]);
  };

  const agentFields = {
    ...choice.fields,
    ...limitsIn(values),
    ...(saved && { runtime: null, command: null }),
    agent: values.agent ?? "",
    fallback: values.fallback ?? null,
    agents_file: values.agents_file ?? null,
    sandbox: values.sandbox ?? null,
  };
  const preview = usePreview({ ...agentFields, profile: extra.profile, workspace: workspace.name });

  const send = async (start) => {
    const { title, base, finish, priority, on } = values;
    const fields = {
      ...{ ...agentFields, prompt, base, finish, attach: files.ids },
      ...{ title: title || null, priority: +priority, ...extra },
    };
    if (task) {
      return link.call("task.edit", {
        ...fields,
        detach,
        inherit: emptyLimitsIn(values),
        id: task.id,
      });
    }
    const placing = { workspace: workspace.name, after: after.map(({ id }) => id), on, start };
    const added = await link.call("task.add", { ...fields, ...placing });
    const at = form.at?.split(",").map(Number);
    if (at?.length === 2 && at.every(Number.isFinite)) {
      await link.attempt("task.place", { positions: { [added.id]: at } });
    }
    return added;
  };
  const save = once(useRef(), (start) =>
    send(start).then(({ id }) => {
      setDraft("");
      files.clear();
      close({ task: id, view: null, screen: null });
    }, setError),
  );

  const Order = form.after.some(Boolean) ? Shown : More;
  const atOnce = after.every(({ meets }) => meets.includes(values.on));
  return (
    <>
      <Prompt
        workspace={workspace.name}
        value={prompt}
        onInput={setDraft}
        submits={(event) => event.metaKey || event.ctrlKey}
        onSubmit={() => save(true)}
        files={files}
      >
        {task?.attachments
          .filter((name) => !detach.includes(name))
          .map((name) => (
            <Chip key={name} name={name} onRemove={() => setDetach([...detach, name])} />
          ))}
      </Prompt>
      <AgentFields {...{ choice, runtimes, agents, preview }} />
      {!task && others.length > 0 && (
        <Order title="Start after" about="Wait for other tasks">
          <Predecessors others={others} after={after} toggle={toggle} />
          {after.length > 0 && (
            <Field label="When they">
              <Select options={Object.entries(CONDITIONS)} {...bind("on")} />
            </Field>
          )}
        </Order>
      )}
      <More title="More options" about="Title, branch, check, best of N">
        <div class="fields">
          <Field label="Title">
            <input class="input" placeholder="Its first line" {...bind("title")} />
          </Field>
          <Field label="Base branch">
            <Select options={branches.map((name) => [name, name])} {...bind("base")} />
          </Field>

          <Field label="Priority">
            <input class="input" type="number" {...bind("priority")} />
          </Field>
          <ExtraFields {...{ choice, agents, library }} />
          <TaskOptions values={values} extra={extra} set={setMore} {...{ workspace, task }} />
          <Checkbox checked={values.finish} onChange={(finish) => set({ finish })}>
            Go to review when the turn ends
          </Checkbox>
        </div>
      </More>
      <More title="Advanced options" about="Limits, sandbox, exact command">
        <Advanced {...{ choice, workspace, preview }} />
      </More>
      {after.length > 0 && (
        <p class="muted">
          {atOnce
            ? `These ${CONDITIONS[values.on]} already, so the task starts at once.`
            : `It starts by itself when all of these ${CONDITIONS[values.on]}.`}
        </p>
      )}
      <div class="actions pinned">
        <Problem error={error} />
        <Button kind="quiet" onClick={() => close()}>
          Cancel
        </Button>
        {!task && !after.length && (
          <Button disabled={files.busy} onClick={() => save(false)}>
            Add for later
          </Button>
        )}
        <Button kind="primary" disabled={files.busy} onClick={() => save(true)}>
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
    link.navigate({ dialog: null, form: null, after: null, at: null, ...changes });
  };
  if (!form && !failed) return null;
  const Fields = form?.quick ? QuickForm : Form;
  const title = form?.task ? "Edit task" : form?.quick ? "Quick task" : "New task";
  const name = form?.workspace.name;
  const takeDraft = (other) => {
    for (const part of ["prompt", "files.prompt"]) moveDraft(`${part}.${name}`, `${part}.${other}`);
  };
  const where = !form?.task && <WorkspaceSwitch value={name} onSwitch={takeDraft} />;
  return (
    <Dialog title={title} aside={where} onClose={() => close()}>
      {form ? <Fields key={name} form={form} close={close} /> : <Problem error={failed} />}
    </Dialog>
  );
}
