// The address says what must show, and the remembered layout says where.
// Outer tabs are screens, "task" for the task last opened, and "task:ID" for one that is kept open.
// Each task's tab holds the same inner layout of views.
import { useEffect, useRef, useState } from "preact/hooks";
import { useMedia, useRemembered } from "../kit/hooks.js";
import * as tiles from "./tiles.js";

export const isTask = (tab) => tab === "task" || tab.startsWith("task:");
const address = () => Object.fromEntries(new URLSearchParams(location.search));
const isBench = (bench) => tiles.isLayout(bench.outer) && tiles.isLayout(bench.inner);
const EARLIER_SCREENS = 3;
const FIRST = { outer: tiles.group(["inbox", "board"], "board"), inner: tiles.group([]) };

/** What belongs to one dialog or one task must not outlive it. */
function changed(route, changes) {
  const differs = (name) => name in changes && (changes[name] ?? undefined) !== route[name];
  const stale = [
    ...(differs("dialog") ? ["form", "after", "at"] : []),
    ...(differs("screen") ? ["section"] : []),
    ...(differs("task") ? ["event", "file", "line", "turn"] : []),
  ];
  const kept = Object.entries(route).filter(([name]) => !stale.includes(name));
  const parts = Object.entries({ ...Object.fromEntries(kept), ...changes });
  return Object.fromEntries(parts.filter(([, value]) => value || value === 0));
}

/** The menu reaches every screen, so those opened long ago give way before the strip overflows. */
function withScreen(outer, screen) {
  const beside = tiles.tabsOf(outer).find((tab) => !isTask(tab));
  const opened = tiles.placed(outer, screen, { beside });
  const lasting = [...FIRST.outer.tabs, screen];
  const passing = tiles
    .groupWith(opened, screen)
    .tabs.filter((tab) => !isTask(tab) && !lasting.includes(tab));
  return passing.slice(0, -EARLIER_SCREENS).reduce(tiles.without, opened);
}

function withTask(outer, route) {
  if (!route.task) return tiles.without(outer, "task");
  const tabs = tiles.tabsOf(outer);
  const open = [`task:${route.task}`, "task"].find((tab) => tabs.includes(tab));
  if (open) return tiles.shown(outer, open);
  const kept = tabs.find(isTask);
  const beside = kept ?? tabs.at(-1);
  return tiles.placed(outer, "task", { beside, side: kept ? undefined : "right" });
}

/** The console on the left, and the other views beside it. */
function sideBySide([first, ...others], view) {
  const beside = tiles.group(others, others.includes(view) ? view : others[0]);
  return { axis: "x", parts: [tiles.group([first]), beside] };
}

/** `tasks` are the open ones that are known, by id. */
export function useWorkbench(offered, phone, tasks) {
  const wide = useMedia("(min-width: 1400px)");
  const keys = (place) => offered.filter((s) => s.place === place).map(({ key }) => key);
  const [mains, views] = [keys("main"), keys("task")];
  const screenOf = (route) => {
    if (mains.includes(route.screen)) return route.screen;
    return phone && !route.workspace ? "inbox" : "board";
  };
  const viewOf = (route) => (views.includes(route.view) ? route.view : views[0]);

  /** Brings forward the `parts` of the route, and leaves the other tabs as they are. */
  const arranged = (bench, route, parts) => {
    let outer = tiles.filtered(bench.outer, (tab) => isTask(tab) || mains.includes(tab));
    let inner = tiles.filtered(bench.inner, (tab) => views.includes(tab));
    for (const view of views.filter((key) => !tiles.groupWith(inner, key))) {
      inner = tiles.placed(inner, view, { beside: tiles.tabsOf(inner).at(-1) });
      inner = tiles.shown(inner, viewOf(route));
    }
    const screen = screenOf(route);
    if (!tiles.groupWith(outer, screen)) outer = withScreen(outer, screen);
    else if (parts.includes("screen")) outer = tiles.shown(outer, screen);
    if (parts.includes("task") || parts.includes("view")) {
      outer = withTask(outer, route);
      inner = tiles.shown(inner, viewOf(route));
    }
    const followed = tiles.groupWith(outer, `task:${route.task}`) ? bench.followed : route.task;
    return { ...bench, outer, inner, followed };
  };

  const [stored, store] = useRemembered("layout", FIRST, isBench);
  const [state, setState] = useState(() => {
    const route = address();
    const last = tiles.groupsOf(stored.outer).find(({ active }) => mains.includes(active))?.active;
    if (!location.search && !phone && last && last !== "board") {
      route.screen = last;
      history.replaceState(null, "", `?${new URLSearchParams(route)}`);
    }
    return { route, bench: arranged(stored, route, ["screen", "task"]) };
  });
  useEffect(() => store(state.bench), [state.bench, store]);

  /** `rearrange` changes the bench first, in the same step. */
  const navigate = (changes, rearrange = (bench) => bench) => {
    if (changes) {
      const query = `${new URLSearchParams(changed(address(), changes))}`;
      if (query !== location.search.slice(1)) {
        history.pushState(null, "", query ? `?${query}` : location.pathname);
      }
    }
    const route = address();
    const parts = Object.keys(changes ?? { screen: null, task: null });
    setState(({ bench }) => ({ route, bench: arranged(rearrange(bench), route, parts) }));
  };
  const latest = useRef();
  latest.current = navigate;
  useEffect(() => {
    const follow = (event) => {
      event.preventDefault();
      latest.current(event.detail);
    };
    addEventListener("iwf-navigate", follow);
    addEventListener("popstate", follow);
    return () => {
      removeEventListener("iwf-navigate", follow);
      removeEventListener("popstate", follow);
    };
  }, []);

  const { route, bench } = state;
  const [screen, view] = [screenOf(route), viewOf(route)];
  const taskIn = (tab) => (tab === "task" ? bench.followed : tab.slice("task:".length));
  const set = (parts) => setState((old) => ({ ...old, bench: { ...old.bench, ...parts } }));
  const withOuter = (outer) => (old) => ({ ...old, outer });
  const close = (tab) => {
    const outer = tiles.without(bench.outer, tab);
    if (isTask(tab)) {
      if (taskIn(tab) !== route.task) return set({ outer });
      const next = tab !== "task" && tiles.groupWith(outer, "task") ? bench.followed : null;
      return navigate({ task: next, view: null }, withOuter(outer));
    }
    const others = [...tiles.groupsOf(outer).map(({ active }) => active), ...tiles.tabsOf(outer)];
    const next = tab === screen ? others.find((key) => mains.includes(key)) : screen;
    navigate({ screen: next ?? (tab === "board" ? "inbox" : null) }, withOuter(outer));
  };
  // Until the user arranges the views, a wide screen has the diff beside the console, once there is one.
  // While a task is on its way, the views stay as they were.
  const started = useRef(true);
  const task = tasks[route.task];
  if (task || !route.task) started.current = Boolean(task) && !task.verbs.includes("edit");
  const usual = wide && started.current ? sideBySide(views, view) : bench.inner;
  const inner = phone
    ? tiles.group(views, view)
    : bench.byHand || bench.inner.parts
      ? bench.inner
      : usual;
  const split = Boolean(inner.parts);
  const setInner = (layout) => set({ inner: layout, byHand: true });
  const toggleSplit = () => setInner(split ? tiles.group(views, view) : sideBySide(views, view));
  const toggleKept = (tab) => {
    const id = taskIn(tab);
    const outer =
      tab === "task"
        ? tiles.renamed(bench.outer, tab, `task:${id}`)
        : tiles.renamed(tiles.without(bench.outer, "task"), tab, "task");
    navigate({ task: id }, withOuter(outer));
  };
  const reset = () => navigate(null, () => FIRST);

  // A phone shows one thing at a time, and leaves the layout as it is for a wider window.
  const outer = phone
    ? tiles.group(route.task ? ["task", screen] : [screen])
    : tiles.filtered(bench.outer, (tab) => !isTask(tab) || taskIn(tab));
  return {
    ...{ route, screen, view, outer, navigate, set, close, toggleSplit, toggleKept, reset },
    ...{ split, inner, setInner },
    taskIn: phone ? () => route.task : taskIn,
  };
}
