import { Select } from "../../kit/form.jsx";
import { Field } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";

export default function LandingOptions({ values, extra, set, workspace }) {
  const { data: branches = [] } = useQuery("workspace.branches", { workspace: workspace.name });
  return (
    <>
      <Field label={workspace.check ? "A further check" : "Check"}>
        <input
          class="input"
          placeholder="A command that must pass"
          autocapitalize="off"
          spellcheck={false}
          value={extra.check ?? values.check ?? ""}
          onInput={({ target }) => set({ check: target.value })}
        />
      </Field>
      {branches.length > 1 && (
        <Field label="Go on from a branch">
          <Select
            options={[["", "None"], ...branches]}
            value={extra.from_branch ?? values.from_branch ?? ""}
            onChange={({ target }) => set({ from_branch: target.value })}
          />
        </Field>
      )}
    </>
  );
}
