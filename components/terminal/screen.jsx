// xterm.js, joined to one of the engine's terminals.

import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import { useEffect, useRef } from "preact/hooks";
import { useColours } from "../kit/hooks.js";
import { useLink } from "../kit/mount.jsx";
import { useResize } from "../kit/reading.js";

const WAIT_SECONDS = 30;
const COLOURS = {
  black: "muted",
  red: "red",
  green: "green",
  yellow: "amber",
  blue: "blue",
  magenta: "violet",
  cyan: "teal",
  white: "muted",
};

function themeOf(resolve) {
  const theme = {
    background: resolve("surface"),
    cursor: resolve("ink"),
    foreground: resolve("ink"),
  };
  for (const [name, variable] of Object.entries(COLOURS)) {
    theme[name] = theme[`bright${name[0].toUpperCase()}${name.slice(1)}`] = resolve(variable);
  }
  return { ...theme, brightWhite: theme.foreground, selectionBackground: "#6ea8ff55" };
}

const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

/** `handle.current` becomes the xterm.js terminal. `filter` may change what is typed. */
export function Screen({ terminal, label, handle, filter, onEnd }) {
  const link = useLink();
  const box = useRef();
  const fit = useRef();
  const shown = useRef();
  const colour = useColours(box);
  const latest = useRef();
  latest.current = { filter, onEnd };
  useResize(box, ({ width, height }) => width && height && fit.current?.());
  useEffect(() => {
    const xterm = new Terminal({
      fontFamily: getComputedStyle(box.current).getPropertyValue("--mono") || "monospace",
      fontSize: 12.5,
      lineHeight: 1.25,
      scrollback: 10_000,
      minimumContrastRatio: 4.5,
      theme: themeOf(colour),
    });
    shown.current = xterm;
    const fitter = new FitAddon();
    xterm.loadAddon(fitter);
    xterm.open(box.current);
    xterm.textarea.setAttribute("aria-label", label);
    xterm.textarea.dataset.autofocus = "";
    // The terminal takes Tab and Escape, so the keyboard needs another way out.
    xterm.attachCustomKeyEventHandler((event) => event.key !== "F6");
    box.current.onkeydown = (event) => {
      if (event.key !== "F6") return event.stopPropagation();
      event.preventDefault();
      box.current.closest(".sheet").querySelector(".button").focus();
    };
    if (handle) handle.current = xterm;
    const resize = () =>
      link
        .call("terminal.resize", { terminal, columns: xterm.cols, rows: xterm.rows })
        .catch(() => {});
    fit.current = () => {
      fitter.fit();
      resize();
    };
    fit.current();
    xterm.textarea.addEventListener("focus", resize); // another device may have set its own size

    let live = true;
    let replaying = false;
    let unsent = "";
    let sending = false;
    xterm.onData(async (text) => {
      // Old output may hold questions to the terminal, which were answered at the time.
      if (replaying && text.startsWith("\x1b")) return;
      unsent += latest.current.filter?.(text) ?? text;
      if (sending) return;
      // One call at a time keeps the keys in order.
      for (sending = true; unsent; sending = Boolean(unsent)) {
        const batch = unsent;
        unsent = "";
        await link.attempt("terminal.write", { terminal, text: batch });
      }
    });
    const follow = async () => {
      let printed = {};
      while (live && (printed.status ?? null) === null) {
        const first = printed.end === undefined;
        printed = await link.call("terminal.read", {
          terminal,
          after: printed.end ?? 0,
          wait: first ? 0 : WAIT_SECONDS,
        });
        replaying = first;
        if (live) await new Promise((done) => xterm.write(bytesOf(printed.data), done));
        replaying = false;
      }
      return { status: printed.status };
    };
    follow()
      .catch((error) => ({ error }))
      .then((end) => live && latest.current.onEnd?.(end));
    return () => {
      live = false;
      fit.current = null;

      xterm.dispose();
    };
  }, [link, terminal]);
  useEffect(() => {
    shown.current.options.theme = themeOf(colour);
  }, [colour]);
  return (
    <div class="screen">
      <div ref={box} />
    </div>
  );
}
