import { useState } from "preact/hooks";
import { Button } from "../../kit/parts.jsx";

export function MoveButton({ task, kind = "quiet", children = "Move" }) {
  const [dialog, setDialog] = useState();
  return (
    <>
      <Button kind={kind} onClick={async () => setDialog(await import("../move.jsx"))}>
        {children}
      </Button>
      {dialog && <dialog.Move task={task} close={() => setDialog()} />}
    </>
  );
}

export default function RunnerActions({ task }) {
  const away = task.runs_on || (task.state === "queued" && task.work_from.length > 0);
  return away && task.verbs.includes("discard") && <MoveButton task={task} />;
}
