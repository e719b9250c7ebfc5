// Hooks for views that show a lot of text.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { isTyping } from "./hooks.js";
import { useLink } from "./mount.jsx";

const KEYS_OF = new WeakMap();

export const byTouch = () => matchMedia("(pointer: coarse)").matches;

/** Whether a key press sends a message. On a touch keyboard, Enter is the only way to a new line. */
export const sends = (event) =>
  event.key === "Enter" && !event.shiftKey && !event.isComposing && !byTouch();

/** Whether the element has ever come near the visible part of the `.scroller` that holds it. */
export function useNear(element, already = false) {
  const [near, setNear] = useState(false);
  useEffect(() => {
    if (already) setNear(true);
    if (near || already) return;
    const observer = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && setNear(true),
      { root: element.current.closest(".scroller"), rootMargin: "600px 0px" },
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [element, near, already]);
  return near || already;
}

/** Calls back whenever the element changes size. */
export function useResize(element, callback) {
  const latest = useRef();
  latest.current = callback;
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => latest.current(entry.contentRect));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
}

/**
 * Single keys, outside text fields and dialogs, while the view is visible. On iwf's own page they
 * work unless the focus is in another view with that key; in a notebook only inside the view.
 */
export function useKeys(keys) {
  const { el, model } = useLink();
  const latest = useRef();
  latest.current = keys;
  useEffect(() => {
    KEYS_OF.set(el, new Set([...(KEYS_OF.get(el) ?? []), ...Object.keys(latest.current)]));
    const press = (event) => {
      const path = event.composedPath();
      const focused = path.find((node) => KEYS_OF.get(node)?.has(event.key));
      const ours = focused ? focused === el : model.route && el.checkVisibility();
      const chord = event.ctrlKey || event.metaKey || event.altKey;
      if (isTyping(event) || !ours || chord || event.defaultPrevented || !latest.current[event.key])
        return;
      event.preventDefault();
      latest.current[event.key]();
    };
    document.addEventListener("keydown", press);
    return () => document.removeEventListener("keydown", press);
  }, [el, model]);
}
