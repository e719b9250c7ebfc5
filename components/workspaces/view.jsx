import WorkspaceOptions from "additions:workspace_options";
import { Segments, Select } from "../kit/form.jsx";
import { useLink, useParam, usePushed } from "../kit/mount.jsx";
import { ConfirmButton, Field, PageHead, Pending } from "../kit/parts.jsx";
import { AddWorkspace } from "./add.jsx";

export { default as css } from "./view.css";

function Workspace({ workspace, runtimes }) {
  const { name, path, runtime } = workspace;
  const link = useLink();
  return (
    <section class="stack options" aria-label={name}>
      <div class="card stack">
        <div class="row">
          <div class="words">
            <h2>{name}</h2>
            <code class="muted">{path}</code>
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
          <Select
            kind="short"
            options={runtimes.map((one) => [one.name, one.label])}
            value={runtime}
            onChange={({ target }) =>
              link.attempt("workspace.add", { path, runtime: target.value })
            }
          />
        </Field>
      </div>
      <WorkspaceOptions workspace={workspace} />
    </section>
  );
}

export default function Workspaces() {
  const link = useLink();
  const { page, failed } = usePushed();
  const current = useParam("workspace");
  if (!page) return <Pending error={failed} />;
  const { workspaces, runtimes } = page;
  const shown = workspaces.find(({ name }) => name === current) ?? workspaces[0];
  return (
    <div class="page">
      <PageHead
        title="Workspaces"
        about="The repositories that tasks work in. Changes are saved at once."
      />
      <div class="stack">
        <AddWorkspace />
        {workspaces.length > 1 && (
          <Segments
            label="Workspaces"
            options={workspaces.map(({ name }) => name)}
            value={shown.name}
            onChange={(workspace) => link.navigate({ workspace, task: null, view: null })}
          />
        )}
        {shown && <Workspace key={shown.name} workspace={shown} runtimes={runtimes} />}
      </div>
    </div>
  );
}
