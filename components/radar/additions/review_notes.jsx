import { useLink } from "../../kit/mount.jsx";
import { Button } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";

const FILES_SHOWN = 6;
const CSS = `.radar{--tone:var(--orange);padding:6px 12px;border-bottom:1px solid var(--line);
font-size:12.5px;min-height:38px}.radar p{flex:1 1 200px;min-width:0;overflow-wrap:anywhere}
.radar p button{font-weight:550;text-decoration:underline;text-decoration-color:var(--line-strong)}
.radar .button{min-height:26px}`;

function Clashes({ task }) {
  const link = useLink();
  const { data = [] } = useQuery("task.conflicts", { id: task.id }, "conflicts");
  return data.map(({ task: other, title, files }) => (
    <div class="radar row wrap" key={other}>
      <span class="tag">Conflict</span>
      <p>
        with{" "}
        {other ? (
          <button type="button" onClick={() => link.navigate({ task: other, view: "diff" })}>
            {title}
          </button>
        ) : (
          <strong>{title}</strong>
        )}{" "}
        <span class="muted">
          in {files.slice(0, FILES_SHOWN).join(", ")}
          {files.length > FILES_SHOWN && ` and ${files.length - FILES_SHOWN} more`}
        </span>
      </p>
      {!other && task.verbs.includes("finish") && (
        <Button onClick={() => link.attempt("task.update", { id: task.id })}>
          Update and resolve
        </Button>
      )}
    </div>
  ));
}

export default function RadarNotes({ task }) {
  return (
    task.conflicts_with.length + task.base_conflicts.length > 0 && (
      <section aria-label="Conflicts">
        <style>{CSS}</style>
        <Clashes task={task} />
      </section>
    )
  );
}
