import { useLink } from "../../kit/mount.jsx";
import { Button } from "../../kit/parts.jsx";
import { Revert } from "../revert.jsx";

export default function LandingActions({ task }) {
  const link = useLink();
  const { id, state, base } = task;
  if (state === "merging") {
    return <Button onClick={() => link.attempt("queue.remove", { id })}>Leave queue</Button>;
  }
  if (state === "awaiting_review" && task.verbs.includes("finish")) {
    return (
      <Button
        title="Finish it again, which runs its checks and gates"
        onClick={() => link.attempt("task.finish", { id })}
      >
        Check again
      </Button>
    );
  }
  const revertible = state === "merged" && task.merge_commit && !task.revert_commit;
  return revertible && <Revert id={id} base={base} title={task.title} />;
}
