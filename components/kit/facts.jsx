// Facts about a task that its header, its card and the inbox all show.
import { useElapsed } from "./hooks.js";
import { capitalised, money, plural, Tag } from "./parts.jsx";

export const agentOf = (task) =>
  [task.agent ?? task.runtime, task.model, task.runs_on && `on ${task.runs_on}`]
    .filter(Boolean)
    .join(" ");

export const Elapsed = ({ since }) => <span class="numbers">{useElapsed(since)}</span>;

export const Cost = ({ task: { cost_usd: usd, cost_estimated: estimated } }) =>
  usd > 0 && (
    <span class="numbers cost" title={estimated ? "Estimated from tokens" : undefined}>
      {estimated && "~"}
      {money(usd)}
    </span>
  );

/** What should give a reviewer pause. A card has only the fields that are set. */
export function Hazards({
  task: { conflicts_with: rivals = [], base_conflicts: files = [], base, risk, state },
}) {
  const clash = rivals.length
    ? plural(rivals.length, "conflict")
    : files.length > 0 && `Clashes with ${base}`;
  return (
    <>
      {clash && (
        <Tag kind="clip clash" tone="orange">
          {clash}
        </Tag>
      )}
      {risk && risk !== "LOW" && state !== "merged" && (
        <span class="tag clip" data-risk={risk}>
          {capitalised(risk.toLowerCase())} risk
        </span>
      )}
    </>
  );
}

export const Silence = ({ task: { silent_since: since } }) =>
  since > 0 && (
    <Tag tone="orange">
      Silent for <Elapsed since={since} />
    </Tag>
  );
