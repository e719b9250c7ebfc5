// What the reviewer has marked, folded and written.
import { useEffect, useMemo, useState } from "preact/hooks";
import { useDraft } from "../kit/draft.js";
import { useLink } from "../kit/mount.jsx";

const LOOK_MS = 1000;
const NO_THREADS = new Map();
const versionOf = (file) => `${file.new_mode}${file.new_blob}`;

export function useNotes(task, diff, notes) {
  const link = useLink();
  const { id } = task;
  const [marked, setMarked] = useState({});
  const [folds, setFolds] = useState({});
  const [composing, setComposing] = useDraft(`composing.${id}`);

  // A click shows at once, and counts until the engine says the same.
  useEffect(() => {
    const unconfirmed = ([path, version]) => version !== (notes?.viewed[path] ?? null);
    setMarked((old) => Object.fromEntries(Object.entries(old).filter(unconfirmed)));
  }, [notes]);
  const isViewed = (file) =>
    (Object.hasOwn(marked, file.path) ? marked : notes?.viewed)?.[file.path] === versionOf(file);
  const toggle = (file, open) =>
    setFolds((old) => ({ ...old, [versionOf(file) + file.path]: open }));
  const mark = async (file, viewed) => {
    const [path, version] = [file.path, viewed ? versionOf(file) : null];
    setMarked((old) => ({ ...old, [path]: version }));
    toggle(file, undefined);
    if ((await link.attempt("task.mark", { id, path, version })) === undefined) setMarked({});
  };

  const threads = useMemo(() => {
    const renamed = new Map(diff?.files.map((file) => [file.old_path, file.path]));
    const byFile = new Map();
    for (const item of [
      ...(notes?.comments ?? []),
      ...(composing ? [JSON.parse(composing)] : []),
    ]) {
      const path = item.file ?? ((item.side === "old" && renamed.get(item.path)) || item.path);
      const anchors = byFile.get(path) ?? new Map();
      const anchor = `${item.side}:${item.line}`;
      byFile.set(path, anchors.set(anchor, [...(anchors.get(anchor) ?? []), item]));
    }
    return byFile;
  }, [diff, notes, composing]);

  useEffect(() => {
    if (!diff) return;
    let timer;
    const look = () => {
      clearTimeout(timer);
      const record = () => link.call("task.seen", { id, tree: diff.tree }).catch(() => {});
      if (!document.hidden) timer = setTimeout(record, LOOK_MS);
    };
    look();
    document.addEventListener("visibilitychange", look);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", look);
    };
  }, [link, id, diff?.tree, task.state]);

  return {
    isViewed,
    isOpen: (file) =>
      folds[versionOf(file) + file.path] ?? !(file.lock || file.handoff || isViewed(file)),
    threadsOf: (file) => threads.get(file.path) ?? NO_THREADS,
    compose: (place) => setComposing(place ? JSON.stringify(place) : ""),
    toggle,
    mark,
  };
}
