// "Plan this": a goal for a planner agent, and the drafts that it proposes.
import { useState } from "preact/hooks";
import { useDraft } from "../../kit/draft.js";
import { FormDialog, Select } from "../../kit/form.jsx";
import { useLink } from "../../kit/mount.jsx";
import { Button, Field } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";
import { ReviewDrafts, useDrafts } from "../drafts.jsx";

function Goal({ workspace, onClose }) {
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

export default function PlanThis({ workspace }) {
  const [open, setOpen] = useState(false);
  const drafts = useDrafts(workspace);
  return (
    <>
      {drafts.length > 0 ? (
        <ReviewDrafts {...{ workspace, drafts }} />
      ) : (
        <Button
          kind="quiet"
          title="Have an agent split a goal into tasks"
          onClick={() => setOpen(true)}
        >
          Plan this
        </Button>
      )}
      {open && <Goal workspace={workspace} onClose={() => setOpen(false)} />}
    </>
  );
}
