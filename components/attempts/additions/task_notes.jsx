import { useLink } from "../../kit/mount.jsx";
import { Button } from "../../kit/parts.jsx";

export default function AttemptNote({ task }) {
  const link = useLink();
  const count = task.rivals.length + 1;
  return (
    task.contest && (
      <div class="row">
        <span class="tag">{count > 1 ? `Best of ${count}` : "Attempt"}</span>
        <span class="muted clip">{count > 1 ? "Only one will be kept." : "One was kept."}</span>
        <Button onClick={() => link.navigate({ task: task.id, dialog: "attempts" })}>
          Compare
        </Button>
      </div>
    )
  );
}
