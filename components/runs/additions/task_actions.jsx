import { useLink } from "../../kit/mount.jsx";
import { Button } from "../../kit/parts.jsx";

export default function OpenRun({ task }) {
  const link = useLink();
  const open = () => link.navigate({ screen: "runs", run: task.run, step: task.step, task: null });
  return (
    task.run && (
      <Button kind="quiet" onClick={open}>
        Open its run
      </Button>
    )
  );
}
