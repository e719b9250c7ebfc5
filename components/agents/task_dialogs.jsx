// What can be changed about a task that has started. Loaded when first asked for.

import { FormDialog, useForm } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Field } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";
import { AgentFields, useChoice, usePreview } from "../task_form/choice.jsx";
import { ENFORCERS, emptyLimitsIn, LimitFields, limitsIn } from "../task_form/fields.jsx";

function HandOverForm({ task, runtimes, agents, close }) {
  const link = useLink();
  const choice = useChoice({ ...task, note: "" }, runtimes);
  const { agent, note } = choice.values;
  const fields = { ...choice.fields, agent: agent ?? "" };
  const preview = usePreview({ ...fields, workspace: task.workspace });
  const same = (agent || null) === task.agent && fields.runtime === task.runtime;
  const submit = () =>
    link.call("task.handover", { ...fields, id: task.id, note: note.trim() || null });
  return (
    <FormDialog title="Hand over" verb="Hand over" onSubmit={submit} onClose={close}>
      <AgentFields {...{ choice, runtimes, agents, preview }} />
      <Field label="Note for it">
        <textarea class="input grows" placeholder="Optional" {...choice.bind("note")} />
      </Field>

      <p class="muted">
        {same
          ? "The same conversation goes on with these settings."
          : "It goes on in the same worktree, from the prompt and a summary of the work so far."}
      </p>
    </FormDialog>
  );
}

export function HandOver(props) {
  const { data: runtimes } = useQuery("runtime.list");
  const { data: agents } = useQuery("agent.list");
  return runtimes && agents && <HandOverForm {...props} {...{ runtimes, agents }} />;
}

export function Limits({ task, close }) {
  const link = useLink();
  const { values, bind } = useForm(task);
  const { data: here } = useQuery("limits.show");
  const { data: defaults } = useQuery("limits.inherited", {
    workspace: task.workspace,
    agent: task.agent,
  });
  const resumes = task.state === "failed";
  const submit = async () => {
    await link.call("task.limit", {
      id: task.id,
      ...limitsIn(values),
      inherit: emptyLimitsIn(values),
    });
    if (resumes) await link.call("task.resume", { id: task.id });
  };
  return (
    <FormDialog
      title="Limits"
      verb={resumes ? "Save and resume" : "Save"}
      onSubmit={submit}
      onClose={close}
    >
      <LimitFields bind={bind} defaults={defaults} />
      <p class="hint">
        {ENFORCERS[here?.enforced_by]} This task runs {task.sandbox ? "in" : "without"} a sandbox.
      </p>
    </FormDialog>
  );
}
