import { useRef, useState } from "preact/hooks";
import { Select } from "../kit/form.jsx";
import { duration } from "../kit/hooks.js";
import { Button, capitalised, Empty, money, PageHead, Problem } from "../kit/parts.jsx";
import { useQuery, useSteadyQuery } from "../kit/query.js";
import { moment } from "../kit/time.js";
import { Status } from "./parts.jsx";

const STATES = ["running", "waiting", "succeeded", "failed", "cancelled"];
const PAGE = 100;

const Choice = ({ label, options, value, onChange }) => (
  <Select
    kind="filter"
    aria-label={label}
    options={[["", `Any ${label.toLowerCase()}`], ...options]}
    value={value ?? ""}
    onChange={({ target }) => onChange(target.value || null)}
  />
);

function Row({ run, onOpen }) {
  const facts = [
    run.name !== run.workflow && run.workflow,
    run.workspace,
    moment(run.created_at),
    ["webhook", "schedule"].includes(run.trigger) && `by ${run.trigger}`,
    run.ended_at && duration(run.ended_at - run.created_at),
    run.cost_usd && money(run.cost_usd),
  ];
  return (
    <button type="button" class="row" onClick={onOpen}>
      <span class="lines grow">
        <strong class="clip">{run.name}</strong>
        <span class="clip muted small">{facts.filter(Boolean).join(" · ")}</span>
      </span>
      {run.verbs.includes("merge") && <span class="tag to-review">To review</span>}
      {!run.ended_at && (
        <span class="numbers muted small">
          {run.steps_ended} of {run.steps_total}
        </span>
      )}
      <Status state={run.state} />
    </button>
  );
}

export function RunList({ go }) {
  const [filter, setFilter] = useState({ search: "", limit: PAGE });

  const set = (name) => (value) => setFilter({ ...filter, [name]: value });
  const query = { ...filter, state: filter.state ? [filter.state] : [], brief: true };
  const { data: shown, error } = useSteadyQuery("run.list", query, "runs");
  const { data: workspaces = [] } = useQuery("workspace.list");
  // A filter must not take the other workflows out of its own choices.
  const seen = useRef(new Set()).current;
  for (const run of shown ?? []) seen.add(run.workflow);
  const names = [...seen].sort();
  if (shown && !names.length) {
    return (
      <Empty title="No runs yet" text="A run takes one workflow's steps from start to finish.">
        <Button kind="primary" onClick={() => go({ screen: "workflows" })}>
          Choose a workflow
        </Button>
      </Empty>
    );
  }
  return (
    <div class="page">
      <PageHead title="Runs" />
      <div class="stack">
        <div class="row wrap">
          <input
            class="input filter"
            type="search"
            aria-label="Search runs"
            placeholder="Search"
            onInput={({ target }) => set("search")(target.value)}
          />
          <Choice
            label="State"
            options={STATES.map((state) => [state, capitalised(state)])}
            value={filter.state}
            onChange={set("state")}
          />
          <Choice
            label="Workflow"
            options={names}
            value={filter.workflow}
            onChange={set("workflow")}
          />
          <Choice
            label="Workspace"
            options={workspaces.map(({ name }) => name)}
            value={filter.workspace}
            onChange={set("workspace")}
          />
        </div>
        <Problem error={error} />
        {shown?.length === 0 && <p class="muted">No run matches.</p>}
        {shown?.length > 0 && (
          <div class="card rows">
            {shown.map((run) => (
              <Row key={run.id} run={run} onOpen={() => go({ run: run.id, step: null })} />
            ))}
          </div>
        )}
        {shown?.length === filter.limit && (
          <Button onClick={() => set("limit")(filter.limit + PAGE)}>Show more</Button>
        )}
      </div>
    </div>
  );
}
