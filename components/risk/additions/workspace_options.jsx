import { AgentInput } from "../../kit/agent_input.jsx";
import { Select } from "../../kit/form.jsx";
import { useLink } from "../../kit/mount.jsx";
import { Button, capitalised, Field } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";

const AUTO_MERGE = {
  off: "Never",
  LOW: "When checks pass and risk is low",
  MEDIUM: "When checks pass and risk is low or medium",
};
const CLASSES = ["critical", "high", "medium"];
const DEFAULTED = [...CLASSES, "medium_lines", "high_lines"];

export default function Rules({ workspace: { name: workspace } }) {
  const link = useLink();
  const rules = useQuery("rules.show", { workspace }, "rules").data;
  if (!rules) return null;
  const set = (fields) => link.attempt("rules.set", { workspace, ...fields });
  // Keyed by the saved value, so that typing survives a redraw and a refusal.
  const bind = (name, shown, read) => ({
    defaultValue: shown,
    onChange: ({ target }) => set({ [name]: read(target.value) }),
  });
  const kept = Object.entries(rules).filter(([name]) => !DEFAULTED.includes(name));
  return (
    <details class="card">
      <summary>
        Risk and rules
        <span class="muted">
          {rules.auto_merge !== "off" && " · merges by itself"}
          {rules.reviewer && " · has a reviewer"}
        </span>
      </summary>
      <div class="stack">
        <div class="fields">
          <Field label="Merge by itself">
            <Select
              options={Object.entries(AUTO_MERGE)}
              value={rules.auto_merge}
              onChange={({ target }) => set({ auto_merge: target.value })}
            />
          </Field>
          <Field label="Reviewer agent">
            <AgentInput
              key={rules.reviewer}
              placeholder="None; or such as claude:sonnet"
              {...bind("reviewer", rules.reviewer, String)}
            />
          </Field>
        </div>
        <div class="fields">
          {CLASSES.map((name) => (
            <Field key={name + rules[name]} label={`${capitalised(name)} paths`}>
              <textarea
                class="input code"
                rows="9"
                spellcheck={false}
                {...bind(name, rules[name].join("\n"), (text) => text.split("\n"))}
              />
            </Field>
          ))}
        </div>
        <p class="muted">
          One regular expression a line, sought anywhere in a path. Added secrets, deleted tests and
          edited CI or check settings always raise the risk.
        </p>
        <div class="fields">
          {["high", "medium"].map((name) => (
            <Field key={name + rules[`${name}_lines`]} label={`${capitalised(name)} above (lines)`}>
              <input
                class="input"
                type="number"
                min="1"
                {...bind(`${name}_lines`, rules[`${name}_lines`], Number)}
              />
            </Field>
          ))}
        </div>
        <div class="actions">
          <Button onClick={() => set({ reset: true, ...Object.fromEntries(kept) })}>
            Use the default risk rules
          </Button>
        </div>
      </div>
    </details>
  );
}
