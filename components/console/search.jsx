// Finding text in the whole history, from the newest hit back.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { Button } from "../kit/parts.jsx";

const HITS = 200;
const SETTLE_MS = 150;

export function Search({ id, show, close }) {
  const link = useLink();
  const box = useRef();
  const [query, setQuery] = useState("");
  const [{ hits, complete, at }, setState] = useState({});
  useLayoutEffect(() => box.current.focus(), []);
  const go = (found, to) => {
    setState({ ...found, at: to });
    show(found.hits?.[to] && { event: found.hits[to].event, query });
  };
  const find = (end = null) => link.attempt("log.search", { id, query, end, limit: HITS });
  useEffect(() => {
    if (!query) return go({});
    let live = true;
    const timer = setTimeout(
      () => find().then((found) => live && found && go(found, 0)),
      SETTLE_MS,
    );
    return () => {
      live = false;
      clearTimeout(timer);
    };
  }, [query]);
  const step = async (by) => {
    if (!hits?.length) return;
    const more = !complete && at + by === hits.length && (await find(hits.at(-1).event));
    const all = more ? { ...more, hits: [...hits, ...more.hits] } : { hits, complete };
    go(all, (at + by + all.hits.length) % all.hits.length);
  };
  const onKeyDown = (event) => {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    event.key === "Enter" ? step(event.shiftKey ? -1 : 1) : close();
  };
  return (
    <search class="row search">
      <input
        class="input grow"
        aria-label="Search the transcript"
        placeholder="Search the whole history"
        enterKeyHint="search"
        maxLength={500}
        ref={box}
        value={query}
        onInput={({ target }) => setQuery(target.value)}
        onKeyDown={onKeyDown}
      />
      <span class="numbers muted" role="status">
        {hits && (hits.length ? `${at + 1} of ${hits.length}${complete ? "" : "+"}` : "Not found")}
      </span>
      <Button icon="up" kind="quiet" label="Older hit" onClick={() => void step(1)} />
      <Button icon="down" kind="quiet" label="Newer hit" onClick={() => void step(-1)} />
      <Button kind="quiet" icon="close" label="Close the search" onClick={close} />
    </search>
  );
}
