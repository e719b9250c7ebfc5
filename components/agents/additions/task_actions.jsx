import { useState } from "preact/hooks";
import { Button } from "../../kit/parts.jsx";

export default function AgentActions({ task }) {
  const [dialog, setDialog] = useState();
  const open = (name) => async () =>
    setDialog({ Body: (await import("../task_dialogs.jsx"))[name] });
  const started = task.verbs.includes("send") && !["queued", "starting"].includes(task.state);
  return (
    <>
      {started && (
        <>
          <Button
            kind="quiet"
            title="Change the agent, its model or its permissions"
            onClick={open("HandOver")}
          >
            Hand over
          </Button>
          <Button kind="quiet" onClick={open("Limits")}>
            Limits
          </Button>
        </>
      )}
      {dialog && <dialog.Body task={task} close={() => setDialog()} />}
    </>
  );
}
