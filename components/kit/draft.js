// What was typed but not sent. It survives a reload, and every view that shows it shows the same.
import { useLayoutEffect, useState } from "preact/hooks";

const CHANGED = "iwf-draft";
/** Drafts that are over the browser's quota. They last as long as the page. */
const unstored = new Map();

const read = (name) => unstored.get(name) ?? localStorage.getItem(name) ?? "";

function write(name, text) {
  try {
    text ? localStorage.setItem(name, text) : localStorage.removeItem(name);
    unstored.delete(name);
  } catch {
    unstored.set(name, text);
  }
  dispatchEvent(new CustomEvent(CHANGED, { detail: name }));
}

/** Unless there is a draft there already. */
export function moveDraft(from, to) {
  const [source, target] = [from, to].map((key) => `iwf.draft.${key}`);
  if (read(target)) return;
  write(target, read(source));
  write(source, "");
}

/** `[text, setText]`. The latter also takes a function of the text as it then is. */
export function useDraft(key) {
  const name = `iwf.draft.${key}`;
  const [, redraw] = useState();
  useLayoutEffect(() => {
    const follow = (event) => (event.detail ?? event.key) === name && redraw({});
    const listening = new AbortController();
    for (const type of [CHANGED, "storage"])
      addEventListener(type, follow, { signal: listening.signal });
    return () => listening.abort();
  }, [name]);
  return [read(name), (next) => write(name, typeof next === "function" ? next(read(name)) : next)];
}
