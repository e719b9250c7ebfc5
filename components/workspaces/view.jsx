import WorkspaceOptions from "additions:workspace_options";
import { useLink, usePushed } from "../kit/mount.jsx";
import { ConfirmButton, Failed, Field, Loading } from "../kit/parts.jsx";
import { AddWorkspace } from "./add.jsx";

export const css = ".path { overflow-wrap: anywhere }";

function Workspace({ workspace, runtimes }) {
  const { name, path, runtime } = workspace;
  const link = useLink();
  return (
    <section class="card stack" aria-label={name}>
      <div class="row">
        <div class="grow">
          <h3>{name}</h3>
          <code class="muted path">{path}</code>
        </div>
        <ConfirmButton
          question={`Remove ${name}?`}
          detail="iwf forgets its tasks and their logs. The repository stays as it is."
          onConfirm={() => link.attempt("workspace.remove", { workspace: name })}
        >
          Remove
        </ConfirmButton>
      </div>
      <Field label="Default agent">
        <select
          class="input short"
          value={runtime}
          onChange={({ target }) => link.attempt("workspace.add", { path, runtime: target.value })}
        >
          {runtimes.map((option) => (
            <option key={option.name} value={option.name}>
              {option.label}
            </option>
          ))}
        </select>
      </Field>
      <WorkspaceOptions workspace={workspace} />
    </section>
  );
}

export default function Workspaces() {
  const { page, failed } = usePushed();
  if (!page) return failed ? <Failed error={failed} /> : <Loading />;
  return (
    <div class="page">
      <div class="stack">
        <AddWorkspace />
        {page.workspaces.map((workspace) => (
          <Workspace key={workspace.name} workspace={workspace} runtimes={page.runtimes} />
        ))}
      </div>
    </div>
  );
}
