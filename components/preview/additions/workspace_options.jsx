import { useLink } from "../../kit/mount.jsx";
import { RunCommand } from "../command.jsx";

export default function PreviewOptions({ workspace: { path, run } }) {
  const link = useLink();
  const save = ({ target }) => link.attempt("workspace.add", { path, run: target.value });
  return <RunCommand key={run} defaultValue={run} onChange={save} />;
}
