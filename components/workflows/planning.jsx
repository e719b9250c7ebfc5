// The dialogs that give a planner its goal, and settle its drafts. Loaded when first asked for.
import { useState } from "preact/hooks";
import { useDraft } from "../kit/draft.js";
import { FormDialog, Select } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button, ConfirmButton, Dialog, Field, plural } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";

export function Goal({ workspace, onClose }) {
  const link = useLink();
  const [goal, setGoal] = useDraft(`plan.${workspace}`);
  const [chosen, choose] = useState("{}");

  const { data: runtimes = [] } = useQuery("runtime.list");
  const { data: agents = [] } = useQuery("agent.list");
  const planners = [
    ["The workspace's agent", {}],
    ...agents.map(({ name }) => [name, { agent: name }]),
    ...runtimes
      .filter(({ can, problem }) => can.includes("mcp") && !problem)
      .map(({ name, label }) => [label, { runtime: name }]),
  ];
  const start = () =>
    link.call("plan.start", { goal, workspace, ...JSON.parse(chosen) }).then((task) => {
      setGoal("");
      link.navigate({ task: task.id });
    });
  return (
    <FormDialog
      title="Plan this"
      verb="Plan"
      disabled={!goal.trim()}
      onSubmit={start}
      onClose={onClose}
    >
      <p class="muted">
        A planner reads the repository and proposes tasks. They appear as drafts, and none starts
        until you accept it.
      </p>
      <Field label="Goal">
        <textarea
          class="input"
          rows="5"
          value={goal}
          onInput={({ target }) => setGoal(target.value)}
        />
      </Field>
      <Field label="Planner">
        <Select
          options={planners.map(([label, choice]) => [JSON.stringify(choice), label])}
          value={chosen}
          onChange={({ target }) => choose(target.value)}
        />
      </Field>
    </FormDialog>
  );
}

export function Drafts({ workspace, drafts, onClose }) {
  const link = useLink();
  // By id, so that a draft that comes in meanwhile is not accepted unseen.
  const act = (verb, more) =>
    link
      .attempt(`plan.${verb}`, { workspace, task: drafts.map(({ id }) => id), ...more })
      .then(onClose);
  const titles = Object.fromEntries(drafts.map(({ id, title }) => [id, title]));
  return (
    <Dialog title={plural(drafts.length, "draft")} onClose={onClose}>
      <p class="muted">To change one first, open its card on the board.</p>
      <ol style="margin: 0; padding-left: 22px; overflow-wrap: anywhere">
        {drafts.map(({ id, title, after }) => (
          <li key={id}>
            {title}
            <span class="muted">
              {Object.keys(after).map((key) => ` · after ${titles[key] ?? key}`)}
            </span>
          </li>
        ))}
      </ol>
      <div class="actions">
        <ConfirmButton question="Delete these drafts?" onConfirm={() => act("dismiss")}>
          Delete all
        </ConfirmButton>
        <Button onClick={() => act("accept")}>Accept all</Button>
        <Button kind="primary" onClick={() => act("accept", { start: true })}>
          Accept and start
        </Button>
      </div>
    </Dialog>
  );
}
