import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useMedia, usePhone, useRemembered } from "../kit/hooks.js";
import { useLink, useParam, usePushed } from "../kit/mount.jsx";
import { Button, Empty, Icon, lazy } from "../kit/parts.jsx";
import { AddWorkspace } from "../workspaces/add.jsx";
import { useBadge } from "./badge.js";
import { useCutOff } from "./connection.js";
import { Dock } from "./dock.jsx";
import { commandsFor, useKeys } from "./keys.js";
import { Palette } from "./palette.jsx";
import { Pane } from "./panes.jsx";
import { Rail, ScreenIcon, ThumbBar } from "./rail.jsx";
import { TaskTab } from "./task.jsx";
import { groupsOf, tabsOf } from "./tiles.js";
import { isTask, useWorkbench } from "./workbench.js";

export { default as css } from "./view.css";

const Shortcuts = lazy(() => import("./shortcuts.jsx"), "Shortcuts");
const PIN = "M9 4h6M10 4v6l-3 4h10l-3-4V4M12 14v6";
const UNKNOWN = { workspaces: [], tasks: {} };

const Welcome = () => (
  <Empty
    title="Add your first repository"
    text="Each task gets an agent and a worktree of its own. Nothing reaches your branch until you merge it."
  >
    <AddWorkspace />
    <p>
      Just looking? Run <code>iwf demo</code> in a terminal.
    </p>
  </Empty>
);

/** Tells Python which screens show, so that it feeds those and no others. */
function useShowing(link, bench, { workspace, tasks }, dialog) {
  const [lastWorkspace, remember] = useRemembered("workspace", null);
  // Only one that the address chose. The server's own pick would come back to it as a wish.
  const chosen = tasks[bench.route.task]?.workspace ?? bench.route.workspace;
  useEffect(() => {
    if (chosen && chosen === workspace) remember(chosen);
  }, [chosen, workspace, remember]);
  const front = (layout) => groupsOf(layout).map(({ active }) => active);
  const viewsIn = (tab) => front(bench.inner).map((view) => [tab, view, bench.taskIn(tab)]);
  const screen = (key) => [["", key, null]];
  const showing = [
    ...front(bench.outer)
      .filter(Boolean)
      .flatMap((tab) => (isTask(tab) ? viewsIn(tab) : screen(tab))),
    ...(dialog ? screen(dialog) : []),
  ];
  const tabs = tabsOf(bench.outer).filter(isTask);
  const taskTabs = Object.fromEntries(tabs.map((tab) => [tab, bench.taskIn(tab)]));
  const wanted = JSON.stringify({ route: bench.route, showing, taskTabs, lastWorkspace });
  useLayoutEffect(() => {
    link.act("arrange", JSON.parse(wanted));
  }, [link, wanted]);
}

export default function Shell() {
  const link = useLink();
  const { page = UNKNOWN, failed } = usePushed();
  const { offered } = link.model;
  const phone = usePhone();
  const roomy = useMedia("(min-width: 1700px)");
  const bench = useWorkbench(offered, phone, page.tasks);
  const [overlay, setOverlay] = useState();
  const [folded, setFolded] = useRemembered("menu.folded", null);
  const cutOff = useCutOff();
  const dialogs = useRef(new Set()).current;
  useParam("panes");

  const { route } = bench;
  const dialog = offered.find(({ key, place }) => place === "dialog" && key === route.dialog)?.key;
  if (dialog) dialogs.add(dialog);
  const screens = offered.filter(({ place }) => place === "main").sort((a, b) => a.order - b.order);
  const screenOf = (tab) => screens.find(({ key }) => key === tab);
  const taskOf = (tab) => page.tasks[bench.taskIn(tab)];
  const waiting = page.workspaces.reduce((sum, workspace) => sum + workspace.waiting, 0);
  const commands = commandsFor({ link, bench, offered, page, setOverlay });
  const search = () => setOverlay("palette");
  const dismiss = () => setOverlay();
  useShowing(link, bench, page, dialog);
  useKeys(commands, search);
  useBadge(waiting, page.tasks[route.task]?.title);

  const go = (changes) => {
    dismiss();
    bench.navigate(changes);
  };
  const menu = { screens, current: bench.screen, waiting, canAdd: page.workspace, go, search };
  const taskShows = groupsOf(bench.outer).some(({ active }) => isTask(active));
  const wide = taskShows && (bench.split || bench.view !== "console");
  const narrow = folded ?? (taskShows && bench.split && !roomy);
  const usualShare = ({ axis, parts }) => {
    const [first, second] = parts.map((part) => tabsOf(part).every(isTask));
    if (axis === "y" || first === second || !wide) return 0.5;
    return first ? 0.77 : 0.23;
  };
  const label = (tab) =>
    isTask(tab) ? (
      <>
        <span class="lamp" data-state={taskOf(tab)?.state} />
        <span class="clip">{tab === "task" ? "Task" : (taskOf(tab)?.title ?? "Task")}</span>
      </>
    ) : (
      <>
        <ScreenIcon screen={screenOf(tab)} />
        <span class="clip">{screenOf(tab).title}</span>
      </>
    );
  const tools = ({ active }) =>
    isTask(active) && (
      <Button
        kind="quiet"
        label="Keep this tab open"
        aria-pressed={active !== "task"}
        onClick={() => bench.toggleKept(active)}
      >
        <Icon path={PIN} />
      </Button>
    );
  const content = (tab, active) => {
    if (isTask(tab))
      return <TaskTab task={taskOf(tab)} {...{ tab, bench, offered, phone, active, waiting }} />;
    const unused = page !== UNKNOWN && !page.workspace && (tab === "board" || tab === "inbox");
    return unused ? active && <Welcome /> : <Pane screen={tab} active={active} />;
  };
  return (
    <div class="shell">
      {(cutOff || failed) && (
        <div class="cut-off" role="status">
          The connection to iwf is lost. Trying again…
        </div>
      )}
      {(!phone || overlay === "drawer") && (
        <Rail
          menu={menu}
          phone={phone}
          folded={!phone && narrow}
          onFold={() => setFolded(!narrow)}
        />
      )}
      {phone && overlay === "drawer" && (
        <button type="button" class="veil" aria-label="Close the menu" onClick={dismiss} />
      )}
      <main>
        <Dock
          kind="outer"
          name="Open screens"
          layout={bench.outer}
          onChange={(outer) => bench.set({ outer })}
          onPick={(tab) => go(isTask(tab) ? { task: bench.taskIn(tab) } : { screen: tab })}
          onClose={bench.close}
          {...{ usualShare, label, tools, content }}
        />
      </main>
      {phone && !route.task && <ThumbBar menu={menu} openDrawer={() => setOverlay("drawer")} />}
      <div class="dialogs">
        {[...dialogs].map((key) => (
          <div key={key} hidden={key !== dialog}>
            <Pane screen={key} quiet />
          </div>
        ))}
      </div>
      {overlay === "palette" && (
        <Palette
          commands={commands}
          navigate={bench.navigate}
          onClose={() => setOverlay((now) => (now === "palette" ? undefined : now))}
        />
      )}
      {overlay === "keys" && <Shortcuts onClose={dismiss} />}
    </div>
  );
}
