// The text is the one truth. The graph and the form show its check, and ask the engine to edit it.
import { useEffect, useRef, useState } from "preact/hooks";
import { useDraft } from "../kit/draft.js";
import { useLink } from "../kit/mount.jsx";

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

  /** Runs an operation that edits the text, after those that are under way. */
  const reshape = (verb, fields) => {
    live.work = live.work.then(async () => {
      const next = await link.attempt(`workflow.${verb}`, { text: live.text, ...fields });
      if (next === undefined) return;
      live.setText(next);
      await check();
    });
    return live.work;
  };
  return {
    ...{ text, revision, checked, reshape },
    /** `changes` are [path, value] pairs. */
    edit: (changes) => reshape("edit", { changes }),
    changed: Boolean(draft),
    setText: (next) => live.setText(next),
    discard: () => setDraft(""),
    /** The text, once the edits under way are in it. */
    settled: () => live.work.then(() => live.text),
  };
}
