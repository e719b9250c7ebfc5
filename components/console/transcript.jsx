// The scrolling transcript. It follows its end until the reader scrolls away.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "../kit/parts.jsx";
import { useResize } from "../kit/reading.js";
import { drawRows } from "./rows.jsx";

const NEAR_PIXELS = 40;
const LOAD_PIXELS = 500;
const REVEAL_MS = 150;
const STATUS = { queued: "Waiting for a free agent…", starting: "Starting…", running: "Working…" };

/** Marks `query` in an element's text, and returns the first place. */
function highlight(element, query) {
  const nodes = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let text = "";
  while (walker.nextNode()) {
    nodes.push([text.length, walker.currentNode]);
    text += walker.currentNode.data;
  }
  const point = (offset) => {
    const [start, node] = nodes.findLast(([from]) => from <= offset);
    return [node, offset - start];
  };
  const pattern = new RegExp(
    query.replace(/[^\w\s]/g, (c) => (c < "\x80" ? `\\${c}` : c)),
    "gi",
  );
  const ranges = [...text.matchAll(pattern)].slice(0, 100).map(({ index, 0: match }) => {
    const range = new Range();
    range.setStart(...point(index));
    range.setEnd(...point(index + match.length));
    return range;
  });
  CSS.highlights?.set("iwf-found", new Highlight(...ranges));
  return ranges[0]?.startContainer.parentElement;
}

export function Transcript({ held, found, forget, task }) {
  const { log, following } = held;
  const box = useRef();
  const content = useRef();
  const seen = useRef({ top: 0 });
  const [away, setAway] = useState(false);
  const atEnd = log.end >= log.total;
  // That one stands below, with its answers.
  const isOpenQuestion = ({ question }) => question && question.id === task?.question?.id;
  const stick = () => {
    if (!following.current) return;
    box.current.scrollTop = box.current.scrollHeight;
    // This is not the reader's own scrolling.
    Object.assign(seen.current, { top: box.current.scrollTop, height: box.current.scrollHeight });
  };
  useResize(box, stick);
  useResize(content, stick);

  // Rows come and go above the reader. The one in sight stays where it was.
  const inSight = () => {
    const top = box.current.getBoundingClientRect().top;
    const row = [...content.current.querySelectorAll("[role=log] > .event")].find(
      (one) => one.getBoundingClientRect().bottom > top,
    );
    return row && { row, top: row.getBoundingClientRect().top };
  };
  const anchor = seen.current.start !== log.start && box.current && !following.current && inSight();
  useLayoutEffect(() => {
    seen.current.start = log.start;
    if (anchor?.row?.isConnected)
      box.current.scrollTop += anchor.row.getBoundingClientRect().top - anchor.top;
    if (following.current) setAway(false);
  });
  // Dropping old rows moves the view up, and may leave the height as it was.
  useLayoutEffect(stick, [log.start]);

  const loaded = found && log.start <= found.event && found.event < log.end;
  useEffect(() => {
    if (!found) return;
    following.current = false;
    setAway(true);
    if (!loaded) held.around(found.event);
  }, [found]);
  useEffect(() => {
    if (!loaded) return;
    const reveal = () => {
      const row = [...content.current.querySelectorAll(".found")].at(-1);
      ((row && found.query && highlight(row, found.query)) || row)?.scrollIntoView({
        block: "center",
      });
    };
    reveal();
    const again = setTimeout(reveal, REVEAL_MS); // once its fold has opened
    return () => {
      clearTimeout(again);
      CSS.highlights?.delete("iwf-found");
    };
  }, [found, loaded]);

  const page = async (load) => {
    if (seen.current.loading) return;
    seen.current.loading = true;
    following.current = false;
    await load();
    seen.current.loading = false;
  };
  const onScroll = () => {
    const { scrollTop, scrollHeight, clientHeight } = box.current;
    const below = scrollHeight - scrollTop - clientHeight;
    const up = scrollTop < seen.current.top;
    seen.current.top = scrollTop;
    // Rows that come and go move the view too, which must not pass for the reader's leaving.
    if (following.current && !seen.current.byHand && scrollHeight !== seen.current.height)
      return stick();
    if (!following.current && atEnd && below < 2) seen.current.byHand = false;
    // A console that lags behind a flood is not at the end, but still follows it.
    const keepsUp = following.current || atEnd;
    if (below < (up ? 2 : NEAR_PIXELS)) following.current = keepsUp && !found?.query;
    else if (up) following.current = false;
    setAway(!following.current);
    if (!seen.current.byHand) return;
    if (up && scrollTop < LOAD_PIXELS && log.start) page(held.earlier);
    else if (!up && below < LOAD_PIXELS && !atEnd) page(held.later);
  };
  const byHand = () => {
    seen.current.byHand = true;
  };
  const toEnd = () => {
    seen.current.byHand = false;
    following.current = true;
    setAway(false);
    forget();
    atEnd ? stick() : held.latest();
  };
  // A row that is opened stays under the pointer, even at the end.
  const onClick = (event) => {
    if (!event.target.closest(".summary[aria-expanded=false], .more")) return;
    following.current = false;
    setAway(true);
  };
  return (
    <div class="body">
      <section
        class={away ? "transcript scroller" : "transcript scroller following"}
        aria-label="Conversation"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        tabIndex={0}
        ref={box}
        onScroll={onScroll}
        onWheel={byHand}
        onTouchMove={byHand}
        onKeyDown={byHand}
        onPointerDown={(event) => event.target === box.current && byHand()}
        onClickCapture={onClick}
      >
        <div ref={content}>
          {log.start > 0 && (
            <Button kind="quiet paging" onClick={() => page(held.earlier)}>
              Show earlier events
            </Button>
          )}
          <div role="log" aria-label="Transcript">
            {task?.prompt && !log.total && <div class="event message">{task.prompt}</div>}
            {drawRows(
              log.items.filter((item) => !isOpenQuestion(item)),
              { found: found?.event, complete: held.complete },
            )}
          </div>
          {task && !log.total && !task.prompt && !STATUS[task.state] && (
            <p class="event notice">No agent has worked on this task.</p>
          )}
          {!atEnd && away && (
            <Button kind="quiet paging" onClick={() => page(held.later)}>
              Show later events
            </Button>
          )}
          {atEnd && STATUS[task?.state] && (
            <p class="state working" data-state={task.state}>
              {STATUS[task.state]}
            </p>
          )}
        </div>
      </section>
      {away && <Button icon="down" kind="to-end" label="Jump to the end" onClick={toEnd} />}
    </div>
  );
}
