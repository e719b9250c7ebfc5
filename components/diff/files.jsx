// The scrolling list of files. They are drawn in groups, each when it comes near.
import { useLayoutEffect, useRef } from "preact/hooks";
import { useNear } from "../kit/reading.js";
import { expectedHeight, File, HEADER_PIXELS } from "./file.jsx";

const GROUP = 12;

function Group({ files, wanted, isOpen, draw }) {
  const element = useRef();
  const near = useNear(element, wanted);
  const height = () =>
    files.reduce((sum, file) => sum + HEADER_PIXELS + (isOpen(file) ? expectedHeight(file) : 0), 0);
  return (
    <div ref={element} style={near ? "" : `height:${height()}px`}>
      {near && files.map(draw)}
    </div>
  );
}

/** Up and down walk through the lines, where Enter starts a comment. */
function walk(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.target.matches("textarea")) return;
  const box = event.currentTarget;
  const gutters = [...box.querySelectorAll("button.gutter")];
  const top = box.getBoundingClientRect().top + HEADER_PIXELS - 2;
  const at = gutters.indexOf(event.target);
  const next =
    at < 0 ? gutters.find((one) => one.getBoundingClientRect().top >= top) : gutters[at + step];
  if (!next) return;
  event.preventDefault();
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
}

/** `place` is {path, jump}: the current file, and whether to scroll to it. */
export function Files({ files, place, setPlace, isOpen, propsOf }) {
  const box = useRef();
  // After a jump, the files around it load and grow. It stays in place until the reader moves.
  const held = useRef();
  const hold = () => {
    const target =
      held.current && box.current?.querySelector(`[data-path="${CSS.escape(held.current)}"]`);
    if (target)
      box.current.scrollTop +=
        target.getBoundingClientRect().top - box.current.getBoundingClientRect().top;
  };
  useLayoutEffect(() => {
    if (!place.jump) return;
    held.current = place.path;
    hold();
    if (place.jump === "focus") box.current.focus({ preventScroll: true });
  }, [place]);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(hold);
    observer.observe(box.current.firstChild);
    return () => observer.disconnect();
  }, []);
  const release = () => {
    held.current = null;
  };
  const onScroll = () => {
    if (held.current) return;
    const edge = box.current.getBoundingClientRect().top + HEADER_PIXELS / 2;
    const drawn = [...box.current.querySelectorAll(".file")];
    const path = drawn.find((file) => file.getBoundingClientRect().bottom > edge)?.dataset.path;
    if (path && path !== place.path) setPlace({ path });
  };
  const draw = (file) => (
    <File
      key={file.path}
      file={file}
      open={isOpen(file)}
      current={file.path === place.path}
      eager={file === files[0] || file.path === held.current}
      {...propsOf(file)}
    />
  );
  const groups = [];
  for (let at = 0; at < files.length; at += GROUP) {
    const part = files.slice(at, at + GROUP);
    const wanted = !at || part.some((file) => file.path === place.path);
    groups.push(<Group key={at} files={part} wanted={wanted} isOpen={isOpen} draw={draw} />);
  }
  return (
    <section
      class="files scroller"
      aria-label="Changes"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and its lines take the arrow keys
      tabIndex={0}
      data-autofocus
      ref={box}
      onScroll={onScroll}
      onWheel={release}
      onPointerDown={release}
      onKeyDown={(event) => {
        release();
        walk(event);
      }}
    >
      <div>{groups}</div>
    </section>
  );
}
