// A control for each field of the format, chosen by the published schema.
import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { Select } from "../kit/form.jsx";
import { capitalised } from "../kit/parts.jsx";
import { Code } from "./code.jsx";

const TYPING_MS = 300;
const TEMPLATES = ["prompt", "expectedOutput", "when", "until", "workDir", "forEach"];
const LONG = ["role", "description", "command", "extraArgs", "env"];
const NAMES = { steps: "id", inputs: "key", agents: "name" };
const LABELS = {
  id: "Id",
  timeoutSec: "Timeout in seconds",
  maxCostUsd: "Cost limit in US dollars",
  extraArgs: "Extra arguments, one a line",
  env: "Variables, one NAME=value a line",
  to: "Loop back to",
  until: "Loop until",
  max: "Most rounds",
};
const lines = (text) => text.split("\n").filter((line) => line.trim());
const CODECS = {
  extraArgs: [(list) => list.join("\n"), lines],
  env: [
    (env) =>
      Object.entries(env)
        .map((pair) => pair.join("="))
        .join("\n"),
    (text) => Object.fromEntries(lines(text).map((line) => /([^=]*)=?(.*)/.exec(line).slice(1))),
  ],
  forEach: [
    (items) => (Array.isArray(items) ? items.join("\n") : items),
    (text) => (lines(text).length > 1 ? lines(text) : text.trim()),
  ],
};

/** Holds the `schema` and the `doc` of useDocument. */
export const Editing = createContext();

/** What is typed wins until the field is left, so a slow reply never takes back a key. */
function useTyping(value, commit, onlyOnBlur) {
  const [typed, setTyped] = useState();
  const pending = useRef();
  const flush = () => {
    const work = pending.current;
    pending.current = null;
    clearTimeout(work?.timer);
    return work?.commit();
  };
  useEffect(() => flush, []);
  const onChange = (text) => {
    setTyped(text);
    clearTimeout(pending.current?.timer);
    pending.current = {
      commit: () => commit(text),
      timer: !onlyOnBlur && setTimeout(flush, TYPING_MS),
    };
  };
  const { doc } = useContext(Editing);
  const onBlur = async () => {
    flush();
    await doc.settled();
    if (!pending.current) setTyped();
  };
  return { value: typed ?? value, onChange, onBlur };
}

function Typed({ name, label, path, value, spec, options }) {
  const { doc } = useContext(Editing);
  const [encode, decode] = CODECS[name] ?? [String, (text) => text];
  const numeric = ["integer", "number"].includes(spec.type);
  const isName = path.length === 3 && NAMES[path[0]] === name;
  const commit = (text) => {
    if (isName)
      return (
        text.trim() &&
        doc.reshape("rename", { section: path[0], number: path[1], name: text.trim() })
      );
    const parsed = numeric && Number.isFinite(+text) ? +text : decode(text);
    return doc.edit([[path, text.trim() ? parsed : null]]);
  };
  const typing = useTyping(value === undefined ? "" : encode(value), commit, isName);
  if (TEMPLATES.includes(name)) {
    return <Code label={label} names={[...doc.checked.names, "item", "index"]} {...typing} />;
  }
  const Tag = LONG.includes(name) ? "textarea" : "input";
  const list = options && `options-${path.join("-")}`;
  return (
    <>
      <Tag
        class="input"
        aria-label={label}
        list={list}
        inputmode={numeric ? "decimal" : undefined}
        placeholder={typeof spec.default === "object" ? "" : spec.default}
        value={typing.value}
        onInput={({ target }) => typing.onChange(target.value)}
        onBlur={typing.onBlur}
      />
      {options && (
        <datalist id={list}>
          {options.map((option) => (
            <option key={option} value={option} />
          ))}
        </datalist>
      )}
    </>
  );
}

export function FieldFaults({ path }) {
  const { doc } = useContext(Editing);
  const here = doc.checked.faults.filter((fault) =>
    path.every((part, n) => fault.path[n] === part),
  );
  return here.map(({ severity, message, suggestion }) => (
    <p key={message} class={`small is-${severity}`}>
      {message} {suggestion}
    </p>
  ));
}

function Control({ kind, name, path, value, options }) {
  const { doc, schema } = useContext(Editing);
  const declared = (schema.$defs[kind] ?? schema).properties[name];
  const spec = { ...declared.anyOf?.find((one) => one.type !== "null"), ...declared };
  const label = LABELS[name] ?? capitalised(name.replace(/[A-Z]/g, (c) => ` ${c.toLowerCase()}`));
  const set = (next) => doc.edit([[path, next === spec.default || next === "" ? null : next]]);
  if (spec.type === "boolean") {
    return (
      <label class="row tick-box" title={spec.description}>
        <input
          type="checkbox"
          checked={value ?? spec.default}
          onChange={({ target }) => set(target.checked)}
        />
        {label}
      </label>
    );
  }
  const wide =
    path.join() === "name" ||
    TEMPLATES.includes(name) ||
    LONG.includes(name) ||
    ["check", "assertOutput"].includes(name);
  return (
    <div class={`field named-${name}${wide ? " wide" : ""}`}>
      <span title={spec.description}>{label}</span>
      {spec.enum ? (
        <Select
          aria-label={label}
          options={[...(spec.default ? [] : [""]), ...spec.enum]}
          value={value ?? spec.default ?? ""}
          onChange={({ target }) => set(target.value)}
        />
      ) : (
        <Typed {...{ name, label, path, value, spec, options }} />
      )}
      {wide && value === undefined && spec.description && (
        <p class="small muted">{spec.description}</p>
      )}
      <FieldFaults path={path} />
    </div>
  );
}

/** The fields `names` of the object `of` at `path`, which is a `kind` in the schema. */
export const Fields = ({ kind, path, of = {}, names, options = {} }) => (
  <div class="fields">
    {names.split(" ").map((name) => (
      <Control
        key={name}
        {...{ kind, name }}
        path={[...path, name]}
        value={of[name]}
        options={options[name]}
      />
    ))}
  </div>
);
