import { plural } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";
import css from "../notes.css";

export default function GateNotes({ task: { id } }) {
  const report = useQuery("task.gates", { id }, `gates:${id}`).data;
  const failures = report?.results.filter((result) => !result.passed) ?? [];
  const lines = [...failures.map((f) => `${f.gate}: ${f.summary}`), ...(report?.warnings ?? [])];
  return (
    lines.length > 0 && (
      <details class="gate-notes" aria-label="Gates">
        <style>{css}</style>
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
