import { useLink } from "../../kit/mount.jsx";
import { Button, Field } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";
import { Disk } from "../disk.jsx";

const CSS = `
.command .input { font: 12.5px var(--mono) }
.command .input::placeholder { font-family: var(--sans) }
.proposal { margin-top: 4px; font-size: 12px }
.check-options { align-items: flex-end; gap: 12px }
.check-options > .row { min-height: 34px }
.disk summary { cursor: pointer; color: var(--muted) }
.disk .stack { gap: 4px; margin-top: 8px }
@media (max-width: 767px) { .command .input { font-size: 16px } .check-options .short { width: 150px } }`;

function Command({ label, hint, value, proposed, save }) {
  return (
    <div class="command">
      <Field label={label}>
        <input
          class="input"
          key={value}
          defaultValue={value}
          placeholder={hint}
          autocapitalize="off"
          spellcheck={false}
          onChange={({ target }) => save(target.value)}
        />
      </Field>
      {!value && proposed && (
        <div class="row proposal">
          <span class="muted">Suggested</span>
          <code class="grow" style="overflow-wrap: anywhere">
            {proposed}
          </code>
          <Button label={`Use ${proposed}`} onClick={() => save(proposed)}>
            Use
          </Button>
        </div>
      )}
    </div>
  );
}

export default function Readiness({ workspace }) {
  const link = useLink();
  const { name, path } = workspace;
  const { data: proposed } = useQuery("workspace.suggest", { workspace: name });
  const save = (options) => link.attempt("workspace.add", { path, ...options });
  const number = (label, key, min) => (
    <Field label={label}>
      <input
        class="input short"
        type="number"
        min={min}
        key={workspace[key]}
        defaultValue={workspace[key]}
        onChange={({ target }) => target.value && save({ [key]: +target.value })}
      />
    </Field>
  );
  return (
    <>
      <style>{CSS}</style>
      <Command
        label="Set-up"
        hint="Runs before the agent starts"
        value={workspace.setup}
        proposed={proposed?.setup}
        save={(setup) => save({ setup })}
      />
      <Command
        label="Files to copy"
        hint=".env, config/*.local.json"
        value={workspace.copy.join(", ")}
        proposed={proposed?.copy.join(", ")}
        save={(globs) => save({ copy: globs.split(",") })}
      />
      <Command
        label="Check"
        hint="Must pass at finish and at merge"
        value={workspace.check}
        proposed={proposed?.check}
        save={(check) => save({ check })}
      />
      <div class="row wrap check-options">
        {number("Retries for the agent", "check_retries", 0)}
        {number("Time limit in minutes", "check_minutes", 1)}
        <label class="row">
          <input
            type="checkbox"
            checked={workspace.spare}
            onChange={({ target }) => save({ spare: target.checked })}
          />
          Keep a worktree ready
        </label>
      </div>
      <Disk workspace={name} />
    </>
  );
}
