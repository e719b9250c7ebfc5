// Facts about a task that its header, its card and the inbox all show.
import { useElapsed } from "./hooks.js";
import { money } from "./parts.jsx";

export const agentOf = (task) => [task.agent ?? task.runtime, task.model].filter(Boolean).join(" ");

export const Elapsed = ({ since }) => <span class="numbers">{useElapsed(since)}</span>;

export const Cost = ({ task: { cost_usd: usd, cost_estimated: estimated } }) =>
  usd > 0 && (
    <span class="numbers cost" title={estimated ? "Estimated from tokens" : undefined}>
      {estimated && "~"}
      {money(usd)}
    </span>
  );

export const Silence = ({ task: { silent_since: since } }) =>
  since > 0 && (
    <span class="tag" style={{ "--tone": "var(--orange)" }}>
      Silent for <Elapsed since={since} />
    </span>
  );
