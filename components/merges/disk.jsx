import { useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { Button, ConfirmButton } from "../kit/parts.jsx";

function size(uses) {
  const bytes = uses.reduce((total, use) => total + use.bytes, 0);
  const [unit, name] = bytes >= 1e9 ? [1e9, "GB"] : bytes >= 1e6 ? [1e6, "MB"] : [1e3, "kB"];
  return `${+(bytes / unit).toFixed(1)} ${name}`;
}

/** Measured only when it is opened, since that reads every folder. */
export function Disk({ workspace }) {
  const link = useLink();
  const [uses, setUses] = useState();
  const measure = () => link.attempt("workspace.disk", { workspace }).then(setUses);
  const reclaim = (in_review) =>
    link.attempt("workspace.reclaim", { workspace, in_review }).then(measure);
  const unused = uses?.filter((use) => use.reclaimable) ?? [];
  return (
    <details class="card disk" onToggle={({ target }) => target.open && measure()}>
      <summary>
        Disk use <span class="muted">{uses && size(uses)}</span>
      </summary>
      <div class="stack" style="gap: 4px">
        {!uses && <span class="muted">Measuring…</span>}
        {uses?.map((use) => (
          <div class="row" key={use.path} title={use.path}>
            <span class={`grow clip ${use.task ? "" : "muted"}`}>{use.title}</span>
            <span class="numbers">{size([use])}</span>
          </div>
        ))}
        <div class="actions">
          {uses?.some((use) => use.kind === "task") && (
            <ConfirmButton
              question="Remove the worktrees of tasks in review too?"
              detail="Their work is kept, and they come back when needed. Ignored files are lost."
              onConfirm={() => reclaim(true)}
            >
              Reclaim more
            </ConfirmButton>
          )}
          {unused.length > 0 && (
            <Button onClick={() => reclaim(false)}>Reclaim {size(unused)}</Button>
          )}
        </div>
      </div>
    </details>
  );
}
