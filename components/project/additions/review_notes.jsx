import { plural } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";

const CSS = `.gate-notes{padding:6px 12px;border-bottom:1px solid var(--line);font-size:12.5px}
.gate-notes summary{cursor:pointer}
.gate-notes .tag{margin-right:8px;--tone:var(--amber)}
.gate-notes .tag[data-failed=true]{--tone:var(--red)}
.gate-notes ul{max-height:30vh;margin:6px 0 0;padding-left:20px;overflow:auto;overflow-wrap:anywhere}`;

export default function GateNotes({ task: { id } }) {
  const report = useQuery("task.gates", { id }, `gates:${id}`).data;
  const failures = report?.results.filter((result) => !result.passed) ?? [];
  const lines = [...failures.map((f) => `${f.gate}: ${f.summary}`), ...(report?.warnings ?? [])];
  return (
    lines.length > 0 && (
      <details class="gate-notes" aria-label="Gates">
        <style>{CSS}</style>
        <summary>
          <span class="tag" data-failed={failures.length > 0}>
            Gates
          </span>
          {failures.length
            ? `Failed when last finished: ${failures.map(({ gate }) => gate).join(", ")}`
            : `Passed, with ${plural(lines.length, "warning")}`}
        </summary>
        <ul>
          {lines.map((line) => (
            <li key={line}>{line}</li>
          ))}
        </ul>
      </details>
    )
  );
}
