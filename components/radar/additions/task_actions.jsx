import { useLink } from "../../kit/mount.jsx";
import { Button } from "../../kit/parts.jsx";

export default function Update({ task }) {
  const link = useLink();
  return (
    task.verbs.includes("finish") &&
    !task.step && (
      <Button
        title={`Merge ${task.base} into this task. Its agent resolves what clashes.`}
        onClick={() => link.attempt("task.update", { id: task.id })}
      >
        Update from {task.base}
      </Button>
    )
  );
}
