import { Select } from "./form.jsx";
import { useLink } from "./mount.jsx";
import { useQuery } from "./query.js";
/** Chooses the workspace that the page is about. With only one, there is nothing to choose. */
export function WorkspaceSwitch({ value, onSwitch }) {
  const link = useLink();
  const { data: workspaces = [] } = useQuery("workspace.list", {}, "workspaces");
  const choose = ({ target }) => {
    onSwitch?.(target.value);
    link.navigate({ workspace: target.value, task: null, view: null, file: null, after: null });
  };
  return (
    value &&
    workspaces.length > 1 && (
      <Select
        kind="snug"
        aria-label="Workspace"
        options={workspaces.map(({ name }) => name)}
        value={value}
        onChange={choose}
      />
    )
  );
}
