import { Checkbox } from "../../kit/form.jsx";
import { useLink } from "../../kit/mount.jsx";
import { Button, Card, Field } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";
import { Disk } from "../disk.jsx";

function Command({ label, hint, value, proposed, save }) {
  return (
    <div>
      <Field label={label}>
        <input
          class="input code"
          key={value}
          defaultValue={value}
          placeholder={hint}
          autocapitalize="off"
          spellcheck={false}
          onChange={({ target }) => save(target.value)}
        />
      </Field>
      {!value && proposed && (
        <div class="row hint" style="margin-top: 4px">
          Suggested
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
        class="input"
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
      <Card title="Set-up and checks">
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
        <div class="fields narrow">
          {number("Retries for the agent", "check_retries", 0)}
          {number("Time limit in minutes", "check_minutes", 1)}
          <Checkbox checked={workspace.spare} onChange={(spare) => save({ spare })}>
            Keep a worktree ready
          </Checkbox>
        </div>
      </Card>
      <Disk workspace={name} />
    </>
  );
}
