import { useLink } from "../../kit/mount.jsx";
import { Button } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";

const FILES_SHOWN = 6;
const CSS = `.radar{--tone:var(--orange);padding:6px 8px 6px 12px;border-bottom:1px solid var(--line);
font-size:12.5px;min-height:38px}.radar .row{min-height:26px}.radar p{flex:1;min-width:0;overflow-wrap:anywhere}
.radar p button{font-weight:550;text-decoration:underline;text-decoration-color:var(--line-strong)}
.radar .button{min-height:26px}`;

/** Tasks that clash in the same files share a row. The base has one of its own. */
function rowsOf(clashes) {
  const rows = new Map();
  for (const clash of clashes) {
    const key = JSON.stringify([!clash.task, clash.files]);
    rows.set(key, [...(rows.get(key) ?? []), clash]);
  }
  return [...rows];
}

function Row({ task, others }) {
  const link = useLink();
  const [{ files, task: isTask, title: base }] = others;
  const named = others.map(({ task: other, title }, at) => [
    at > 0 && ", ",
    <button type="button" key={other} onClick={() => link.navigate({ task: other, view: "diff" })}>
      {title}
    </button>,
  ]);
  return (
    <div class="row">
      <span class="tag">Conflict</span>
      <p>
        with {isTask ? named : <strong>{base}</strong>}{" "}
        <span class="muted">
          in {files.slice(0, FILES_SHOWN).join(", ")}
          {files.length > FILES_SHOWN && ` and ${files.length - FILES_SHOWN} more`}
        </span>
      </p>
      {!isTask && task.verbs.includes("finish") && (
        <Button
          title={`Merge ${base} into this task, and have its agent resolve what clashes`}
          onClick={() => link.attempt("task.update", { id: task.id })}
        >
          Resolve
        </Button>
      )}
    </div>
  );
}

function Clashes({ task }) {
  const { data = [] } = useQuery("task.conflicts", { id: task.id }, "conflicts");
  return rowsOf(data).map(([key, others]) => <Row key={key} task={task} others={others} />);
}

export default function RadarNotes({ task }) {
  return (
    task.conflicts_with.length + task.base_conflicts.length > 0 && (
      <section class="radar" aria-label="Conflicts">
        <style>{CSS}</style>
        <Clashes task={task} />
      </section>
    )
  );
}
