// The page's keyboard. A view keeps a key for itself by preventing its default.
import { useEffect, useRef } from "preact/hooks";
import { isTyping } from "../kit/hooks.js";
import { viewFor } from "../kit/verbs.jsx";
import { deepQuery } from "./panes.jsx";

const PATIENCE_MS = 3000;

/** Focuses the first of `selectors` that is there, waiting for a view that is still loading. */
function focusSoon(root, ...selectors) {
  const [deadline, done] = [performance.now() + PATIENCE_MS, new AbortController()];
  for (const type of ["keydown", "pointerdown"]) {
    addEventListener(type, () => done.abort(), { signal: done.signal, capture: true });
  }
  const attempt = () => {
    const element = selectors.flatMap((selector) => deepQuery(root, selector))[0];
    if (done.signal.aborted) return;
    element?.focus();
    if (element || performance.now() > deadline) done.abort();
    else requestAnimationFrame(attempt);
  };
  requestAnimationFrame(attempt);
}

let lastOrder = [];

/** A task that was dealt with has left the list. The round goes on from where it stood. */
function neighbour(tasks, id, by) {
  const order = by > 0 ? lastOrder : lastOrder.toReversed();
  lastOrder = tasks.map((task) => task.id);
  const here = lastOrder.indexOf(id);
  if (here >= 0) return tasks.at((here + by) % tasks.length);
  const ahead = order.includes(id) ? order.slice(order.indexOf(id)) : [];
  const next = ahead.find((other) => lastOrder.includes(other));
  return tasks.find((task) => task.id === next) ?? tasks[0];
}

/** Opens the task that needs a person next, or with -1 the one before. */
export async function stepThrough(link, { route, screen, navigate }, by) {
  const { items } = await link.call("inbox.list", { limit: 500 });
  const task = neighbour(
    items.map((item) => item.task),
    route.task,
    by,
  );
  // Only the board and the inbox have anything to say beside it.
  const beside = screen === "board" ? {} : { screen: "inbox" };
  if (task) navigate({ ...beside, task: task.id, view: viewFor(task) });
  else navigate({ screen: "inbox", task: null, view: null });
}

/** Everything that has a key or a line in the palette, as {title, key, run}. */
export function commandsFor({ link, bench, offered, page, setOverlay }) {
  const { route, navigate } = bench;
  const focus = (...selectors) => focusSoon(link.el, ...selectors);
  const inPlace = (place) => offered.filter((screen) => screen.place === place);
  const step = (by) => () => stepThrough(link, bench, by);
  const goTo = ({ key, title }) => ({
    title: `Go to ${title}`,
    key: { inbox: "i", board: "b" }[key],
    run() {
      navigate({ screen: key, task: null, view: null });
      if (key === "inbox") focus(".inbox .open", ".inbox .running");
      if (key === "board") focus(".board .task");
    },
  });
  const turnTo = (view, selector) => () => {
    navigate({ view });
    focus(selector);
  };
  const ofTheTask = [
    ...inPlace("task").map(({ key, title }, index) => ({
      title: `Show ${title}`,
      key: index < 9 ? `${index + 1}` : undefined,
      run: () => navigate({ view: key }),
    })),
    { title: "Reply to the agent", key: "r", run: turnTo("console", ".composer textarea") },
    { title: "Go to Merge", key: "m", run: turnTo("diff", "[data-shortcut=merge]") },
    { title: "Diff beside the console", key: "\\", run: bench.toggleSplit },
    { title: "Close the task", key: "Escape", run: () => navigate({ task: null, view: null }) },
  ];
  return [
    page.workspace && { title: "New task", key: "c", run: () => navigate({ dialog: "task" }) },
    page.workspace && {
      title: "Quick task",
      key: "q",
      chord: "j",
      run: () => navigate({ dialog: "task", form: "quick" }),
    },
    { title: "Next task that needs you", key: "]", run: step(1) },
    { title: "Previous task that needs you", key: "[", run: step(-1) },
    ...(route.task ? ofTheTask : []),
    ...inPlace("main").map(goTo),
    ...page.workspaces.map(({ name }) => ({
      title: `Switch to ${name}`,
      run: () => navigate({ screen: null, workspace: name, task: null, view: null }),
    })),
    { title: "Keyboard shortcuts", key: "?", run: () => setOverlay("keys") },
    { title: "Reset the layout", run: bench.reset },
  ].filter(Boolean);
}

export function useKeys(commands, openPalette) {
  const latest = useRef();
  latest.current = (event) => {
    if (event.defaultPrevented || event.isComposing) return;
    const command = commands.find(({ key }) => key === event.key);
    // AltGr, which many layouts need for brackets, counts as Ctrl and Alt together.
    const chord = event.metaKey || (event.ctrlKey && !event.altKey);
    const anywhere = chord && !event.shiftKey && commands.find((c) => c.chord === event.key);
    if (chord && event.key === "k") openPalette();
    else if (anywhere) anywhere.run();
    else if (isTyping(event)) {
      const [field] = event.composedPath();
      if (event.key === "Escape" && !field.closest("dialog")) field.blur();
      return;
    } else if (command && !chord) command.run();
    else return;
    event.preventDefault();
  };
  useEffect(() => {
    const listener = (event) => latest.current(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
