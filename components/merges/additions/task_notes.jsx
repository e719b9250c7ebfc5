import { useQuery } from "../../kit/query.js";
import css from "../checks.css";
import { Check, story } from "../checks.jsx";

function Landed({ task }) {
  // The limit changes with a revert, and so has the history read again.
  const { data } = useQuery("history.list", { task: task.id, limit: task.revert_commit ? 2 : 1 });
  return data?.toReversed().map((merge) => (
    <div key={merge.at}>
      <style>{css}</style>
      <p class="muted">{story(merge)}.</p>
      {merge.checks.map((result) => (
        <Check key={result.run} result={result} />
      ))}
    </div>
  ));
}

export default function LandingNotes({ task }) {
  if (task.state === "merged") return <Landed task={task} />;
  const busy = ["starting", "finishing", "merging"].includes(task.state);
  const retrying = task.mending && task.check_failures > 0;
  const note = busy ? task.activity : retrying && "A check failed, and the agent is mending it.";
  return (
    note && (
      <p class="muted clip" role="status">
        {note}
      </p>
    )
  );
}
