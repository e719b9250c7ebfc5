import { useLink } from "../../kit/mount.jsx";
import { ConfirmButton, plural } from "../../kit/parts.jsx";

export default function MergeSelected({ tasks }) {
  const link = useLink();
  const ids = tasks.filter((task) => task.verbs?.includes("merge")).map((task) => task.id);
  return (
    ids.length > 0 && (
      <ConfirmButton
        kind=""
        question={`Merge ${plural(ids.length, "task")}?`}
        detail="They are checked together. One that fails steps out, and the rest land."
        onConfirm={async () => void link.attempt("queue.add", { ids })}
      >
        Merge {ids.length}
      </ConfirmButton>
    )
  );
}
