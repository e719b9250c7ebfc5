import { Checkbox, Select } from "../../kit/form.jsx";
import { useLink } from "../../kit/mount.jsx";
import { Card, Field } from "../../kit/parts.jsx";

export default function LandingByPullRequest({
  workspace: { path, land_by, auto_push, ci_fixes },
}) {
  const link = useLink();
  const set = (fields) => link.attempt("workspace.add", { path, ...fields });
  return (
    <Card title="Pull requests">
      <div class="fields narrow">
        <Field label="Work lands by">
          <Select
            options={[
              ["merge", "A local merge"],
              ["pr", "A pull request"],
            ]}
            value={land_by}
            onChange={({ target }) => set({ land_by: target.value })}
          />
        </Field>
        <Field label="Times that failed CI goes back">
          <input
            class="input"
            type="number"
            min="0"
            key={ci_fixes}
            defaultValue={ci_fixes}
            onChange={({ target }) => set({ ci_fixes: +target.value })}
          />
        </Field>
        <Checkbox checked={auto_push} onChange={(on) => set({ auto_push: on })}>
          Push each finished task
        </Checkbox>
      </div>
    </Card>
  );
}
