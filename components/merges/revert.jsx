import { useLink } from "../kit/mount.jsx";
import { ConfirmButton } from "../kit/parts.jsx";

export function Revert({ id, base, title }) {
  const link = useLink();
  return (
    <ConfirmButton
      question={`Revert “${title}”?`}
      detail={`A new commit undoes its changes on ${base}, if the result passes the check.`}
      onConfirm={() => link.attempt("task.revert", { id })}
    >
      Revert
    </ConfirmButton>
  );
}
