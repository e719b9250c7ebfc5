import { useState } from "preact/hooks";
import { Button, lazy } from "../../kit/parts.jsx";

const [HandOver, Limits] = ["HandOver", "Limits"].map((name) =>
  lazy(() => import("../task_dialogs.jsx"), name),
);

export default function AgentActions({ task }) {
  const [dialog, setDialog] = useState();
  const open = (Body) => () => setDialog({ Body });
  const started = task.verbs.includes("send") && !["queued", "starting"].includes(task.state);
  return (
    <>
      {started && (
        <>
          <Button
            kind="quiet"
            title="Change the agent, its model or its permissions"
            onClick={open(HandOver)}
          >
            Hand over
          </Button>
          <Button kind="quiet" onClick={open(Limits)}>
            Limits
          </Button>
        </>
      )}
      {dialog && <dialog.Body task={task} close={() => setDialog()} />}
    </>
  );
}
