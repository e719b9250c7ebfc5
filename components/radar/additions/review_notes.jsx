import { useLink } from "../../kit/mount.jsx";
import { Button } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";
import css from "../notes.css";

const FILES_SHOWN = 6;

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
    <button
      type="button"
      class="link"
      key={other}
      onClick={() => link.navigate({ task: other, view: "diff" })}
    >
      {title}
    </button>,
  ]);
  return (
    <div class="row">
      <span class="tag">Conflict</span>
      <p class="grow">
        with {isTask ? named : <strong>{base}</strong>}{" "}
        <span class="muted">
          in {files.slice(0, FILES_SHOWN).join(", ")}
          {files.length > FILES_SHOWN && ` and ${files.length - FILES_SHOWN} more`}
        </span>
      </p>
      {!isTask && task.verbs.includes("finish") && task.state !== "conflict" && (
        <Button
          kind="primary"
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
      <section class="radar remark" aria-label="Conflicts">
        <style>{css}</style>
        <Clashes task={task} />
      </section>
    )
  );
}
