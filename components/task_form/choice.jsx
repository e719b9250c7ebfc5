// The fields that choose an agent, shared by the task form, hand-over and saved agents.
import { useState } from "preact/hooks";
import { Select, useForm } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { capitalised, Field } from "../kit/parts.jsx";
import { useAnswer, useQuery } from "../kit/query.js";
import { RunnerField } from "../runners/field.jsx";

export const PERMISSIONS = {
  plan: "Plan only",
  ask: "Ask for everything",
  edits: "Edit files, ask for the rest",
  auto: "Never ask",
};
const SAVED = "saved:";
const OTHER_MODEL = "\n";
const TYPING_MS = 200;

/** A form's values, with what its runtime can do. `fields` are those that the runtime takes. */
export function useChoice(initial, runtimes) {
  const form = useForm({ permissions: "edits", ...initial });
  const { values } = form;
  const runtime = runtimes.find(({ name }) => name === values.runtime) ?? runtimes[0];
  const can = (what) => runtime.can.includes(what);
  const takesCommand = runtime.name === "command" || can("command");
  const fields = {
    runtime: runtime.name,
    command: takesCommand ? (values.command ?? "") : null,
    model: (can("model") && values.model) || "",
    effort: (can("effort") && values.effort) || "",
    permissions: values.permissions,
    runner: values.runner ?? null,
  };
  return { ...form, runtime, can, takesCommand, fields };
}

/** The values that follow from picking a saved agent or a bare runtime. */
export function picked(key, agents) {
  const saved = agents.find(({ name }) => SAVED + name === key);
  const blank = { agent: "", command: "", model: "", effort: "" };
  if (!saved) return { ...blank, runtime: key };
  const { runtime, command, model, effort, permissions } = saved;
  return { agent: saved.name, runtime, command, model, effort, permissions };
}

export const keyOf = (values) => (values.agent ? SAVED + values.agent : values.runtime);

export function AgentField({ choice, runtimes, agents = [], label = "Agent" }) {
  const usable = (runtime) => !runtime.problem;
  const groups = {
    Saved: agents.map(({ name }) => [SAVED + name, name]),
    Installed: runtimes.filter(usable).map(({ name, label }) => [name, label]),
    "Not installed": runtimes.filter((r) => !usable(r)).map(({ name, label }) => [name, label]),
  };
  return (
    <Field label={label}>
      <Select
        groups={groups}
        value={keyOf(choice.values)}
        onInput={({ target }) => choice.set(picked(target.value, agents))}
      />
    </Field>
  );
}

export const CommandField = ({ choice }) =>
  choice.takesCommand &&
  !choice.values.agent && (
    <Field label="Command">
      <input
        class="input code"
        placeholder={
          choice.can("messages") ? "A program that speaks ACP" : "It gets the prompt as input"
        }
        {...choice.bind("command")}
      />
    </Field>
  );

function ModelAndEffort({ choice, models }) {
  const { values, runtime } = choice;
  const [typing, setTyping] = useState(false);
  const model = models?.find((each) => (values.model ? each.id === values.model : each.default));
  const efforts = model?.efforts.length ? model.efforts : runtime.efforts;
  const withOwn = (own, known) => (own && !known.includes(own) ? [own] : []);
  const options = [
    ["", "Default"],
    ...withOwn(values.model, models?.map(({ id }) => id) ?? []).map((id) => [id, id]),
    ...(models ?? []).map(({ id, label }) => [id, label]),
    [OTHER_MODEL, "Another…"],
  ];
  const pick = ({ target: { value } }) =>
    value === OTHER_MODEL ? setTyping(true) : choice.set({ model: value });
  const levels = [...efforts, ...withOwn(values.effort, efforts)];
  return (
    <>
      <Field label="Model">
        {typing || models?.length === 0 ? (
          <input
            class="input"
            placeholder="Default"
            ref={(input) => typing && !values.model && input?.focus()}
            {...choice.bind("model")}
          />
        ) : (
          <Select options={options} value={values.model ?? ""} onInput={pick} />
        )}
      </Field>
      {choice.can("effort") && levels.length > 0 && (
        <Field label="Effort">
          <Select
            options={[["", "Default"], ...levels.map((level) => [level, capitalised(level)])]}
            {...choice.bind("effort")}
          />
        </Field>
      )}
    </>
  );
}

function ListedModels({ choice }) {
  const { data, error } = useQuery("runtime.models", { runtime: choice.runtime.name });
  return <ModelAndEffort choice={choice} models={error ? [] : data} />;
}

function ModelFields({ choice }) {
  const { runtime, takesCommand } = choice;
  if (!choice.can("model")) return null;
  if (runtime.problem || takesCommand) return <ModelAndEffort choice={choice} models={[]} />;
  return <ListedModels key={runtime.name} choice={choice} />;
}

const PermissionsField = ({ choice }) =>
  choice.can("permissions") && (
    <Field label="Permissions">
      <Select options={Object.entries(PERMISSIONS)} {...choice.bind("permissions")} />
    </Field>
  );

export function ExtraFields({ choice, agents, library }) {
  const { values, bind } = choice;
  const saved = agents.find(({ name }) => name === values.agent);
  const others = agents.filter(({ name }) => name !== (values.name ?? values.agent));
  const field = (name) => ({ ...bind(name), value: values[name] ?? saved?.[name] ?? "" });
  return (
    <>
      {library.length > 0 && (
        <Field label="Instructions from the library">
          <Select
            options={[["", "None"], ...library.map((name) => [name, name])]}
            {...field("agents_file")}
          />
        </Field>
      )}
      {choice.can("messages") && others.length > 0 && (
        <Field label="At a rate limit">
          <Select
            options={[
              ["", "Wait, then go on"],
              ...others.map(({ name }) => [name, `Hand over to ${name}`]),
            ]}
            {...field("fallback")}
          />
        </Field>
      )}
      <RunnerField {...field("runner")} />
    </>
  );
}

/** What the engine would run for these fields: {command, warnings}, or {error}. */
export function usePreview(fields) {
  const link = useLink();
  const ask = () => link.call("agent.preview", fields);
  const { data, error } = useAnswer(JSON.stringify(fields), ask, TYPING_MS);
  return data ?? { error };
}

// What this machine lacks is no matter to a task that runs on another.
const lacks = ({ runtime, values }) => (values.runner || "local") === "local" && runtime.problem;

export const Warnings = ({ choice, preview }) =>
  (lacks(choice) ? [lacks(choice)] : (preview.warnings ?? [])).map((text) => (
    <div class="callout" data-state="waiting" role="note" key={text}>
      {text}
    </div>
  ));

export const ExactCommand = ({ preview: { command, error } }) => (
  <div class="field">
    <span>What will run</span>
    <pre class="exact" data-testid="exact-command">
      {command ?? error?.cause ?? "…"}
    </pre>
  </div>
);

/** The agent, and what its runtime lets one choose. */
export const AgentFields = ({ choice, preview, ...rest }) => (
  <>
    <div class="fields">
      <AgentField choice={choice} {...rest} />
      <PermissionsField choice={choice} />
    </div>
    <CommandField choice={choice} />
    <div class="fields narrow">
      <ModelFields choice={choice} />
    </div>
    <Warnings {...{ choice, preview }} />
  </>
);
