// The text is the one truth. The graph and the form show its check, and ask the engine to edit it.
import { useEffect, useRef, useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { useDraft } from "../kit/parts.jsx";

const CHECK_MS = 120;

export function useDocument(saved) {
  const link = useLink();
  const [draft, setDraft] = useDraft(`workflow.${saved.id}`);
  const { text, revision } = draft ? JSON.parse(draft) : saved;
  const [checked, setChecked] = useState();
  const live = useRef({ work: Promise.resolve() }).current;
  live.text = text;
  live.setText = (next) => {
    live.text = next;
    setDraft(next === saved.text ? "" : JSON.stringify({ text: next, revision }));
  };
  const check = async () => {
    const asked = live.text;
    const result = await link.attempt("workflow.check", { text: asked });
    if (result && asked === live.text) {
      live.definition = result.definition;
      setChecked((old) => ({
        ...result,
        text: asked,
        names: result.definition ? result.names : (old?.names ?? []),
      }));
    }
  };
  useEffect(() => {
    if (checked?.text === text) return;
    const timer = setTimeout(check, checked ? CHECK_MS : 0);
    return () => clearTimeout(timer);
  }, [text]);

  /** `changes` are [path, value] pairs, or a function of the definition that gives them. */
  const edit = (changes) => {
    live.work = live.work.then(async () => {
      const wanted = Array.isArray(changes) ? changes : changes(live.definition);
      const next = await link.attempt("workflow.edit", { text: live.text, changes: wanted });
      if (next === undefined) return;
      live.setText(next);
      await check();
    });
    return live.work;
  };
  return {
    ...{ text, revision, checked, edit },
    changed: Boolean(draft),
    setText: (next) => live.setText(next),
    discard: () => setDraft(""),
    /** The text, once the edits under way are in it. */
    settled: () => live.work.then(() => live.text),
  };
}

const orNothing = (list) => (list.length ? list : null);

export const freeName = (stem, taken) => {
  let number = taken.length + 1;
  while (taken.includes(`${stem}${number}`)) number += 1;
  return `${stem}${number}`;
};

export const setArrow = (from, to, wanted) => (definition) => {
  const number = definition.steps.findIndex(({ id }) => id === to);
  const others = (definition.steps[number].dependsOn ?? []).filter((id) => id !== from);
  return [[["steps", number, "dependsOn"], orNothing(wanted ? [...others, from] : others)]];
};

export const addStep = (after) => (definition) => {
  const ids = definition.steps.map(({ id }) => id);
  const step = {
    id: freeName("step", ids),
    name: `Step ${ids.length + 1}`,
    agent: definition.agents?.[0]?.name ?? "Claude",
    ...(after && { dependsOn: [after] }),
    prompt: "Say what to do.",
  };
  return [[["steps", ids.length], step]];
};

/** Those that came after it then come after its own predecessors. */
export const removeStep = (number) => (definition) => {
  const { id, dependsOn: before = [] } = definition.steps[number];
  const bridged = definition.steps.flatMap(({ dependsOn = [] }, n) => {
    const rest = new Set(dependsOn.flatMap((other) => (other === id ? before : [other])));
    return dependsOn.includes(id) ? [[["steps", n, "dependsOn"], orNothing([...rest])]] : [];
  });
  return [...bridged, [["steps", number], null]];
};

/** Sets a name, and follows it wherever the steps use it. */
export const rename = (path, name) => (definition) => {
  const [section, number, field] = path;
  const old = definition[section][number][field];
  const inText = (text) =>
    text.replaceAll(/\{\{\s*[\w.-]+\s*\}\}/g, (found) => {
      const [kind, key, ...rest] = found.slice(2, -2).trim().split(".");
      return kind === section && key === old ? `{{${[kind, name, ...rest].join(".")}}}` : found;
    });
  const naming = { steps: ["dependsOn", "to"], agents: ["agent", "judge"] }[section] ?? [];
  const follow = (value, at, key) => {
    if (Array.isArray(value)) return value.flatMap((item, n) => follow(item, [...at, n], key));
    if (value && typeof value === "object") {
      return Object.entries(value).flatMap(([k, item]) => follow(item, [...at, k], k));
    }
    if (typeof value !== "string") return [];
    const now = naming.includes(key) && value === old ? name : inText(value);
    return now === value ? [] : [[at, now]];
  };
  return [[path, name], ...(old ? follow(definition, [], "") : [])];
};
