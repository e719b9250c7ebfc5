import { useLink } from "../../kit/mount.jsx";
import { LimitFields, SandboxSwitch } from "../../task_form/fields.jsx";

export default function WorkspaceLimits({ workspace: { name, limits } }) {
  const link = useLink();
  const set = (changes) => link.attempt("workspace.limit", { workspace: name, ...changes });
  const bind = (limit) => ({
    defaultValue: limits[limit] ?? "",
    onChange: ({ target }) => set({ [limit]: +target.value }),
  });
  return (
    <details class="card">
      <summary>Limits and sandbox</summary>
      <div class="stack">
        <LimitFields bind={bind} />
        <SandboxSwitch checked={Boolean(limits.sandbox)} onChange={(sandbox) => set({ sandbox })} />
        <p class="hint">
          A task's own limits come first. The sandbox holds for tasks that start from now.
        </p>
      </div>
    </details>
  );
}
