// Three ways to see a run's steps.
import { useEffect, useMemo, useState } from "preact/hooks";
import { Graph } from "../board/graph.jsx";
import { duration } from "../kit/hooks.js";
import { money, plural } from "../kit/parts.jsx";
import { look, Status } from "./parts.jsx";

const WORKING = ["starting", "running", "finishing"];
const ENDED = ["done", "failed", "skipped", "cancelled"];

export const lasted = (seconds) => (seconds < 10 ? `${seconds.toFixed(1)} s` : duration(seconds));
const noteOf = (step) => step.question ?? step.error ?? step.output;

function figures(step) {
  const tasks = step.attempts.length;
  const tries = Math.max(0, ...step.attempts.map((attempt) => attempt.tries));
  const facts = [
    step.started_at && step.ended_at && lasted(step.ended_at - step.started_at),
    step.cost_usd && money(step.cost_usd),
    tasks > 1 && plural(tasks, "task"),
    tries > 1 && `try ${tries}`,
    step.loops_to && `↺ ${step.loops_to}`,
  ];
  return facts.filter(Boolean).join(" · ");
}

const card = ({ step }) => (
  <>
    <span class="row meta ends">
      <Status state={step.state} />
      <span class="clip">{step.agent || "Approval"}</span>
    </span>
    <strong class="clip">{step.name}</strong>
    <span class="clip meta">{noteOf(step)}</span>
    <span class="clip meta numbers">{figures(step)}</span>
  </>
);

export function Pipeline({ run, places, chosen, onOpen }) {
  const [nodes, edges] = useMemo(() => {
    const states = Object.fromEntries(run.steps.map(({ id, state }) => [id, state]));
    const flow = (from, to) => {
      if (states[from] !== "done" || states[to] === "skipped") return "pending";
      return WORKING.includes(states[to]) ? "flowing" : "met";
    };
    return [
      run.steps.map((step) => {
        const { id, name, state } = step;
        return { id, step, title: name, state: look(state), place: places[id] };
      }),
      run.steps.flatMap(({ id, depends_on }) =>
        [...new Set(depends_on)].map((from) => ({ from, to: id, look: flow(from, id) })),
      ),
    ];
  }, [run, places]);
  const focus = run.steps.find(({ state }) => state !== "todo" && !ENDED.includes(state))?.id;
  return <Graph {...{ nodes, edges, card, onOpen, focus }} selected={chosen ? [chosen] : []} />;
}

export function Roadmap({ run, chosen, onOpen }) {
  const stages = [];
  for (const step of run.steps) {
    stages[step.stage] ??= [];
    stages[step.stage].push(step);
  }
  const stateOf = (steps) =>
    ["waiting", "conflict", "failed", ...WORKING, "todo", "done"].find((state) =>
      steps.some((step) => step.state === state),
    );
  return (
    <ol class="roadmap">
      {stages.map((steps, number) => (
        <li key={steps[0].id} data-state={stateOf(steps) ?? "todo"}>
          <h3>
            Stage {number + 1}
            {steps.length > 1 && <span class="muted"> · {steps.length} in parallel</span>}
          </h3>
          <div class="card rows">
            {steps.map((step) => (
              <button
                type="button"
                key={step.id}
                class="row"
                aria-current={step.id === chosen || undefined}
                onClick={() => onOpen(step.id)}
              >
                <span class="lines grow">
                  <strong class="clip">{step.name}</strong>
                  <span class="clip muted small">
                    {[step.agent || "Approval", figures(step), noteOf(step)]
                      .filter(Boolean)
                      .join(" · ")}
                  </span>
                </span>
                <Status state={step.state} />
              </button>
            ))}
          </div>
        </li>
      ))}
    </ol>
  );
}

export function Timeline({ run, chosen, onOpen }) {
  const [, redraw] = useState();
  useEffect(() => {
    const timer = run.ended_at ? null : setTimeout(() => redraw({}), 1000);
    return () => clearTimeout(timer);
  });
  const begun = run.steps.filter((step) => step.started_at);
  begun.sort((a, b) => a.started_at - b.started_at);
  const endOf = (step) => Math.max(step.started_at, step.ended_at ?? Date.now() / 1000);
  const first = begun[0]?.started_at;
  const span = Math.max(0.1, ...begun.map((step) => endOf(step) - first));
  const share = (seconds) => `${(100 * seconds) / span}%`;
  return (
    <div class="timeline">
      <p class="row muted small">
        <span class="grow">
          Solid bars are the critical path: the chain that sets the run's length.
        </span>
        <span class="numbers">{lasted(span)}</span>
      </p>
      {begun.map((step) => (
        <button
          type="button"
          key={step.id}
          class={step.critical ? "critical" : undefined}
          aria-current={step.id === chosen || undefined}
          aria-description={step.critical ? "On the critical path" : undefined}
          onClick={() => onOpen(step.id)}
        >
          <span class="clip">{step.name}</span>
          <span class="track">
            <span
              data-state={look(step.state)}
              style={{
                left: share(step.started_at - first),
                width: share(endOf(step) - step.started_at),
              }}
            />
          </span>
          <span class="numbers muted small">{lasted(endOf(step) - step.started_at)}</span>
        </button>
      ))}
    </div>
  );
}
