// Check results, each of which opens to its output.
import { useState } from "preact/hooks";
import { duration } from "../kit/hooks.js";
import { Icon, Problem } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";

const short = (commit) => commit.slice(0, 7);
const name = (person) => person.split(" <")[0];

function Output({ result }) {
  const { data, error } = useQuery("check.output", { run: result.run });
  if (error) return <Problem error={error} />;
  return (
    data !== undefined && (
      <pre ref={(pre) => pre?.scrollTo(0, pre.scrollHeight)}>
        {`$ ${result.command}\n${data || "It printed nothing."}`}
      </pre>
    )
  );
}

/** A `stale` result is for files that have changed since. */
export function Check({ result, stale }) {
  const [open, setOpen] = useState(false);
  const { command, commit, passed, seconds } = result;
  return (
    <details
      class={`check ${passed ? "passed" : ""} ${stale ? "stale" : ""}`}
      onToggle={({ target }) => setOpen(target.open)}
    >
      <summary>
        <Icon name={passed ? "check" : "close"} />
        <code class="clip">{command}</code>
        <small class="muted" title={commit}>
          {passed ? "passed" : "failed"} on {short(commit)}
          {stale ? ", before later changes" : seconds >= 1 && ` in ${duration(seconds)}`}
        </small>
      </summary>
      {open && <Output result={result} />}
    </details>
  );
}

const HOW = {
  merge: "Merged into",
  squash: "Squashed onto",
  revert: "Reverted on",
  elsewhere: "Merged outside iwf into",
  empty: "Added nothing to",
};

/** One sentence on how a merge came about. */
export function story({ kind, base, commit, person, rule, batch }) {
  const as = commit ? ` as ${short(commit)}` : "";
  const others = batch.length ? `, in a batch of ${batch.length + 1}` : "";
  const by = rule ? `, by ${rule}` : person && kind !== "elsewhere" ? `, by ${name(person)}` : "";
  return `${HOW[kind]} ${base}${as}${others}${by}`;
}
