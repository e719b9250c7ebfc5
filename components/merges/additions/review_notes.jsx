import css from "../checks.css";
import { Check } from "../checks.jsx";

export default function CheckResults({ task, diff }) {
  if (!task.checks.length || task.state === "merged") return null;
  return (
    <section aria-label="Checks" class="remark" style="padding-block: 4px">
      <style>{css}</style>
      {task.checks.map((result) => (
        <Check key={result.run} result={result} stale={result.tree !== diff.tree} />
      ))}
    </section>
  );
}
