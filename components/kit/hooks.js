// What a view needs to know of its surroundings: their size, the time, and what was remembered.
import { useCallback, useEffect, useLayoutEffect, useState } from "preact/hooks";

export function useMedia(query) {
  const [matches, setMatches] = useState(() => matchMedia(query).matches);
  useEffect(() => {
    const media = matchMedia(query);
    media.onchange = () => setMatches(media.matches);
    return () => {
      media.onchange = null;
    };
  }, [query]);
  return matches;
}

export const usePhone = () => useMedia("(max-width: 767px)");

/** The element's last size while it was shown. */
export function useSize(ref) {
  const [size, setSize] = useState();
  useLayoutEffect(() => {
    const note = ({ width, height }) =>
      width > 0 &&
      setSize((old) => (old?.width === width && old.height === height ? old : { width, height }));
    const observer = new ResizeObserver(([{ contentRect }]) => note(contentRect));
    observer.observe(ref.current);
    note(ref.current.getBoundingClientRect());
    return () => observer.disconnect();
  }, [ref]);
  return size;
}

/** A preference that this browser keeps. What fails `valid` is forgotten. */
export function useRemembered(key, initial, valid = () => true) {
  const name = `iwf.${key}`;
  const [value, setValue] = useState(() => {
    try {
      const stored = JSON.parse(localStorage.getItem(name));
      return stored !== null && valid(stored) ? stored : initial;
    } catch {
      return initial;
    }
  });
  useEffect(() => {
    try {
      localStorage.setItem(name, JSON.stringify(value));
    } catch {
      // Over the browser's quota: the preference then lasts as long as the page.
    }
  }, [name, value]);
  return [value, setValue];
}

export function duration(seconds) {
  if (seconds < 60) return `${Math.max(0, Math.floor(seconds))} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${+(seconds / 3600).toFixed(1)} h`;
  return `${Math.floor(seconds / 86400)} days`;
}

/** The time since a moment in Unix seconds, kept current. */
export function useElapsed(since) {
  const [, redraw] = useState();
  const seconds = Date.now() / 1000 - since;
  useEffect(() => {
    const timer = setTimeout(() => redraw({}), seconds < 60 ? 1000 : 20_000);
    return () => clearTimeout(timer);
  });
  return duration(seconds);
}

/** Whether a key press belongs to a text field or a dialog, and so is no shortcut. */
export function isTyping(event) {
  const fields = "textarea, select, dialog, [contenteditable], input:not([type=checkbox])";
  return event.composedPath().some((element) => element.matches?.(fields));
}

/** Calls `move` while the pointer of `event` drags, and then `end(event, hasMoved)`. */
export function followDrag(event, move, end) {
  const dragging = new AbortController();
  let moved = false;
  const on = (type, listener) =>
    addEventListener(type, (e) => e.pointerId === event.pointerId && listener(e), {
      signal: dragging.signal,
    });
  on("pointermove", (now) => {
    moved ||= Math.hypot(now.clientX - event.clientX, now.clientY - event.clientY) > 4;
    if (moved) move(now);
  });
  on("pointerup", (now) => {
    dragging.abort();
    if (moved) {
      // The click that ends a drag is not meant as one.
      const swallow = (click) => click.stopPropagation();
      addEventListener("click", swallow, true);
      setTimeout(() => removeEventListener("click", swallow, true));
    }
    end(now, moved);
  });
  on("pointercancel", (now) => {
    dragging.abort();
    end(now, false);
  });
}

/** A canvas cannot read CSS. This gives a function from a colour's name, such as "green", to it. */
export function useColours(ref) {
  const dark = useMedia("(prefers-color-scheme: dark)");
  return useCallback(
    (name) => {
      const { style } = ref.current;
      style.outlineColor = `var(--${name})`;
      const { outlineColor } = getComputedStyle(ref.current);
      style.outlineColor = "";
      return outlineColor;
    },
    [ref, dark],
  );
}
