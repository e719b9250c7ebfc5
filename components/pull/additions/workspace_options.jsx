import { useLink } from "../../kit/mount.jsx";
import { Field } from "../../kit/parts.jsx";

export default function LandingByPullRequest({
  workspace: { path, land_by, auto_push, ci_fixes },
}) {
  const link = useLink();
  const set = (fields) => link.attempt("workspace.add", { path, ...fields });
  return (
    <div class="row wrap" style="align-items: end; gap: 12px">
      <Field label="Work lands by">
        <select
          class="input short"
          value={land_by}
          onChange={(e) => set({ land_by: e.target.value })}
        >
          <option value="merge">A local merge</option>
          <option value="pr">A pull request</option>
        </select>
      </Field>
      <Field label="Times that failed CI goes back">
        <input
          class="input short"
          type="number"
          min="0"
          value={ci_fixes}
          onChange={(e) => set({ ci_fixes: +e.target.value })}
        />
      </Field>
      <label class="row" style="min-height: 34px">
        <input
          type="checkbox"
          checked={auto_push}
          onChange={(e) => set({ auto_push: e.target.checked })}
        />
        Push each finished task
      </label>
    </div>
  );
}
