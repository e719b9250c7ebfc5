import { useState } from "preact/hooks";
import { FormDialog, More } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button, Field } from "../kit/parts.jsx";
import {
  AgentFields,
  ExactCommand,
  ExtraFields,
  useChoice,
  usePreview,
} from "../task_form/choice.jsx";
import { LimitFields, limitsIn, SandboxSwitch } from "../task_form/fields.jsx";

function Variables({ pairs, onChange }) {
  const cell = (row, column) => ({
    class: "input code",
    autocapitalize: "off",
    autocomplete: "off",
    spellcheck: false,
    value: pairs[row][column],
    onInput: ({ target }) => onChange(pairs.with(row, pairs[row].with(column, target.value))),
  });
  return (
    <fieldset class="field">
      <legend>Environment</legend>
      {[...pairs.keys()].map((row) => (
        <div class="variable" key={row}>
          <input aria-label={`Variable ${row + 1}`} placeholder="NAME" {...cell(row, 0)} />
          <input
            aria-label={`Value ${row + 1}`}
            placeholder="Text, or bw:ITEM#password"
            {...cell(row, 1)}
          />
          <Button
            kind="quiet"
            icon="close"
            label={`Remove row ${row + 1}`}
            onClick={() => onChange(pairs.toSpliced(row, 1))}
          />
        </div>
      ))}
      <Button kind="quiet" icon="plus" onClick={() => onChange([...pairs, ["", ""]])}>
        Add a variable
      </Button>
    </fieldset>
  );
}

export function AgentEditor({ agent, agents, runtimes, library, close }) {
  const link = useLink();

  const [pairs, setPairs] = useState(Object.entries(agent.env ?? {}));
  const first = runtimes.find(({ problem }) => !problem) ?? runtimes[0];
  const lists = { args: agent.args?.join("\n"), without: agent.without?.join(" ") };
  const choice = useChoice({ runtime: first.name, ...agent, ...lists }, runtimes);
  const { values, bind } = choice;
  const takesArguments = choice.can("messages");
  const fields = {
    ...choice.fields,
    ...limitsIn(values),
    role: values.role ?? "",
    args: ((takesArguments && values.args) || "").split("\n").filter((word) => word.trim()),
    env: Object.fromEntries(pairs.filter((pair) => pair.join("")).map(([k, v]) => [k.trim(), v])),
    without: (values.without ?? "").split(/[\s,]+/).filter(Boolean),
    folder: values.folder ?? "",
    concurrency: +values.concurrency || null,
    sandbox: values.sandbox || null,
    profile: (choice.can("profile") && values.profile) || "",
    fallback: values.fallback ?? "",
    agents_file: values.agents_file ?? "",
  };
  const preview = usePreview({ ...fields, agent: agent.name });
  const save = () =>
    agent.name
      ? link.call("agent.edit", { ...fields, name: agent.name, afresh: true })
      : link.call("agent.add", { ...fields, name: values.name });

  return (
    <FormDialog
      title={agent.name ? `Edit ${agent.name}` : "New agent"}
      verb="Save"
      disabled={!values.name?.trim()}
      onSubmit={save}
      onClose={close}
    >
      {!agent.name && (
        <Field label="Name">
          <input class="input" placeholder="Reviewer" {...bind("name")} />
        </Field>
      )}
      <AgentFields label="Runtime" {...{ choice, runtimes, preview }} />
      <Field label="Role">
        <textarea class="input grows" placeholder="Instructions for every task" {...bind("role")} />
      </Field>
      <Variables pairs={pairs} onChange={setPairs} />
      <More title="Advanced options" about="Arguments, folder, limits, sandbox">
        {takesArguments && (
          <Field label="Extra arguments, one a line">
            <textarea class="input code grows" spellcheck={false} {...bind("args")} />
          </Field>
        )}
        <div class="fields">
          <Field label="Working folder">
            <input class="input" placeholder="The top of the worktree" {...bind("folder")} />
          </Field>
          <Field label="Tasks at once">
            <input
              class="input"
              type="number"
              min="0"
              placeholder="No limit"
              {...bind("concurrency")}
            />
          </Field>
          <Field label="Leave out of your environment">
            <input class="input code" placeholder="ANTHROPIC_API_KEY" {...bind("without")} />
          </Field>
          <ExtraFields {...{ choice, agents, library }} />
        </div>
        <LimitFields bind={bind} />
        <SandboxSwitch
          checked={Boolean(values.sandbox)}
          onChange={(sandbox) => choice.set({ sandbox })}
        />
      </More>

      <ExactCommand preview={preview} />
    </FormDialog>
  );
}
