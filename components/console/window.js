// The part of a transcript that the browser holds. It is bounded, however far one scrolls.
import { useRef, useState } from "preact/hooks";
import { useFeed, useLink } from "../kit/mount.jsx";

const ITEMS_AT_TAIL = 200;
const MOST_ITEMS = 1500;
export const STANDING = new Set(["todos", "context", "slash_commands", "subagents"]);

function joined(before, after) {
  const [last, first] = [before.at(-1), after[0]];
  const more = first?.continues && last?.type === first.type && last.parent === first.parent;
  if (!more || last.cut || first.cut) return [...before, ...after];
  const whole = { ...last, text: last.text + first.text, last: first.last };
  return [...before.slice(0, -1), whole, ...after.slice(1)];
}

function appended(held, page, most) {
  const all = joined(held.items, page.items);
  // In steps, since dropping rows makes the browser lay out all the others again.
  const items = all.length > most * 1.25 ? all.slice(-most) : all;
  return {
    ...held,
    items,
    start: items[0]?.number ?? held.start,
    end: page.end,
    total: page.total,
  };
}

function prepended(held, page) {
  const items = joined(page.items, held.items).slice(0, MOST_ITEMS);
  return { ...held, items, start: page.start, end: items.at(-1).last + 1 };
}

/** Each kind of standing event replaces the previous one. */
function withStanding(old, { id, items }) {
  const known = old.id === id ? old : { id };
  const newer = items.filter(
    ({ type, parent, at }) => STANDING.has(type) && !parent && !(known[type]?.at > at),
  );
  return newer.length
    ? { ...known, ...Object.fromEntries(newer.map((one) => [one.type, one])) }
    : known;
}

/** `log` has the items from event `start` to `end`, of `total`. */
export function useWindow() {
  const link = useLink();
  const [log, setLog] = useState();
  const [standing, setStanding] = useState({});
  const following = useRef(true);
  useFeed((event, page) => {
    if (!page?.items) return;
    setStanding((old) => withStanding(old, page));
    if (event === "opened") following.current = true;
    setLog((held) => {
      if (event === "opened" || (event === "skipped" && following.current)) return page;
      if (event === "standing" || held?.id !== page.id) return held;
      const fits = page.start === held.end && (following.current || held.items.length < MOST_ITEMS);
      if (!fits) return { ...held, total: page.total };
      return appended(held, page, following.current ? ITEMS_AT_TAIL : MOST_ITEMS);
    });
  });
  const load = (action, number, change) =>
    link.act(action, log.id, number).then(
      (page) => {
        setLog((held) => (held.id === log.id ? change(held, page) : held));
        if (action !== "earlier" && page.end >= page.total) link.act("follow", log.id, page.end);
      },
      (error) => link.emit("toast", error),
    );
  return {
    log,
    standing: standing.id === log?.id ? standing : {},
    following,
    earlier: () =>
      load("earlier", log.start, (held, page) =>
        page.end === held.start ? prepended(held, page) : held,
      ),
    later: () =>
      load("later", log.end, (held, page) =>
        page.start === held.end ? appended(held, page, MOST_ITEMS) : held,
      ),
    around: (number) => load("around", number, (held, page) => ({ ...held, ...page })),
    latest: () => link.act("follow", log.id, null),
    complete: (number) =>
      load("whole", number, (held, item) => ({
        ...held,
        items: held.items.map((one) => (one.number === number ? item : one)),
      })),
  };
}
