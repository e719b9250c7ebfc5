import { useLink } from "../../kit/mount.jsx";
import { Button } from "../../kit/parts.jsx";

export default function OpenSpec({ task }) {
  const link = useLink();
  const open = () => link.navigate({ screen: "teams", spec: task.spec, task: null });
  return (
    task.spec && (
      <Button kind="quiet" onClick={open}>
        Open its spec
      </Button>
    )
  );
}
