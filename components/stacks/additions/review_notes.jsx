import { useLink } from "../../kit/mount.jsx";
import { StateLabel } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";

function Below({ id }) {
  const link = useLink();
  const { data } = useQuery("task.show", { id }, "stacks");
  return (
    data &&
    data.state !== "merged" && (
      <div class="stacked remark row wrap">
        <span class="tag">Stacked</span>
        on
        <button
          type="button"
          class="clip link"
          onClick={() => link.navigate({ task: id, view: "diff" })}
        >
          {data.title}
        </button>
        <StateLabel state={data.state} />
        <span class="muted">That lands first. Only this task's own changes are shown.</span>
      </div>
    )
  );
}

export default function StackNotes({ task }) {
  const below = task.state === "discarded" ? [] : Object.keys(task.stacked_on);
  return below.map((id) => <Below key={id} id={id} />);
}
