import { useState } from "preact/hooks";
import { Button, lazy } from "../../kit/parts.jsx";

const Move = lazy(() => import("../move.jsx"), "Move");

export function MoveButton({ task, kind = "quiet", children = "Move" }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button kind={kind} onClick={() => setOpen(true)}>
        {children}
      </Button>
      {open && <Move task={task} close={() => setOpen(false)} />}
    </>
  );
}

export default function RunnerActions({ task }) {
  const away = task.runs_on || (task.state === "queued" && task.work_from.length > 0);
  return away && task.verbs.includes("discard") && <MoveButton task={task} />;
}
