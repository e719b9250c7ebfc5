import { useState } from "preact/hooks";
import { useCall } from "../kit/form.jsx";
import { Button, Dialog, Field, Problem } from "../kit/parts.jsx";
import { moment } from "../kit/time.js";
import { Inputs, WorkspaceChoice } from "./dialogs.jsx";

export function TriggersDialog({ saved, definition, onClose }) {
  const { id: workflow, schedule } = saved;
  const [workspace, setWorkspace] = useState(saved.workspace ?? "");
  const [cron, setCron] = useState(schedule?.cron ?? "");
  const [timezone, setTimezone] = useState(
    schedule?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
  );
  const [input, setInput] = useState(schedule?.inputs ?? {});
  const [path, setPath] = useState();
  const [call, error] = useCall();
  const hook = (off) =>
    call("workflow.hook", { workflow, workspace, off }).then((made) => made && setPath(made.path));
  const plan = (line) =>
    call("workflow.schedule", { workflow, workspace, cron: line, timezone, input });
  const body = JSON.stringify({
    inputs: Object.fromEntries((definition.inputs ?? []).map(({ key }) => [key, "…"])),
  });
  return (
    <Dialog title="Triggers" onClose={onClose}>
      <WorkspaceChoice value={workspace} onChange={setWorkspace} />
      <section class="card stack" aria-label="Webhook">
        <div class="row wrap">
          <h3 class="grow">Webhook</h3>
          {saved.has_hook && (
            <Button kind="quiet danger" onClick={() => hook(true)}>
              Remove
            </Button>
          )}
          <Button onClick={() => hook(false)}>
            {saved.has_hook ? "Replace its token" : "Create a webhook"}
          </Button>
        </div>
        {path && (
          <pre class="block">{`curl -d '${body}' ${new URL(`.${path}`, location.href)}`}</pre>
        )}
        <p class="muted small">
          {path
            ? "Copy it now: it is shown only once."
            : "Its token starts this workflow, and opens nothing else."}
        </p>
      </section>
      <section class="card stack" aria-label="Schedule">
        <h3>Schedule</h3>
        <div class="fields">
          <Field label="Cron line">
            <input
              class="input code"
              placeholder="0 9 * * MON-FRI"
              value={cron}
              onInput={({ target }) => setCron(target.value)}
            />
          </Field>
          <Field label="Time zone">
            <input
              class="input"
              value={timezone}
              onInput={({ target }) => setTimezone(target.value)}
            />
          </Field>
        </div>
        <Inputs inputs={definition.inputs} values={input} onChange={setInput} />
        {schedule?.problem && (
          <Problem error={{ cause: `It last failed to start: ${schedule.problem}` }} />
        )}
        <div class="actions">
          <p class="grow muted small">{schedule && `Next run: ${moment(schedule.next_at)}`}</p>
          {schedule && (
            <Button kind="quiet danger" onClick={() => plan("off")}>
              Turn off
            </Button>
          )}
          <Button disabled={!cron.trim()} onClick={() => plan(cron)}>
            Save the schedule
          </Button>
        </div>
      </section>
      <Problem error={error} />
      <div class="actions">
        <Button onClick={onClose}>Close</Button>
      </div>
    </Dialog>
  );
}
