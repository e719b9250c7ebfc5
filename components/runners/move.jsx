// Carrying on with a task on another machine. Loaded when first asked for.
import { FormDialog, Select } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Field } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";

function consequence({ branch, unreachable, runs_on, work_from }) {
  if (!branch && work_from.length > 0)
    return `It starts from unreviewed work that was done on ${work_from.join(", ")}, and will run those files.`;
  return unreachable
    ? `It goes on from the files that have arrived. Later work stays on ${runs_on}, and never overwrites it.`
    : "Its agent is stopped. The next one gets the files, and a summary of the conversation.";
}

export function Move({ task, close }) {
  const link = useLink();
  const { data: runners } = useQuery("runner.list");
  if (!runners) return null;
  const places = runners
    .filter(({ name, state }) => name !== task.runs_on && state === "online")
    .map(({ name, busy, slots }) => [name, `${name}, with ${busy} of ${slots} slots taken`]);
  return (
    <FormDialog
      small
      title="Move to another machine"
      verb="Move"
      onSubmit={({ runner }) => link.call("task.move", { id: task.id, runner })}
      onClose={close}
    >
      <Field label="Go on at">
        <Select name="runner" options={[...places, ["local", "The server"]]} />
      </Field>
      <p class="muted">{consequence(task)}</p>
    </FormDialog>
  );
}
