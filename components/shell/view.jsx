import { useEffect, useState } from "preact/hooks";
import { useLink, useParam, usePushed } from "../kit/mount.jsx";
import { Button, Empty, Failed, Icon, Loading, Slot } from "../kit/parts.jsx";
import { AddWorkspace } from "../workspaces/add.jsx";
import { useCutOff } from "./connection.js";
import { useRoute } from "./route.js";
import { TaskHeader } from "./task_header.jsx";

export { default as css } from "./view.css";

const AWAY = { screen: null, task: null, view: null };

function Rail({ page, open, go }) {
  const current = (is) => (is ? "page" : undefined);
  const others = page.screens.filter(({ place, key }) => place === "main" && key !== "board");
  return (
    <nav class={open ? "rail open" : "rail"} aria-label="Main">
      <div class="brand">iwf</div>
      <h2>Workspaces</h2>
      {page.workspaces.map(({ name, waiting }) => (
        <button
          type="button"
          key={name}
          aria-current={current(page.visible.main === "board" && name === page.workspace)}
          onClick={() => go({ ...AWAY, workspace: name })}
        >
          <Icon name="folder" />
          <span class="clip grow">{name}</span>
          {waiting > 0 && <span class="badge">{waiting}</span>}
        </button>
      ))}
      <div class="grow" />
      {others.map(({ key, title, icon }) => (
        <button
          type="button"
          key={key}
          aria-current={current(page.visible.main === key)}
          onClick={() => go({ ...AWAY, screen: key })}
        >
          <Icon path={icon} />
          {title}
        </button>
      ))}
    </nav>
  );
}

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

function Panes({ page, place, hidden }) {
  const { model } = useLink();
  const elements = model.get_child("panes");
  const here = (key) => page.screens.find((screen) => screen.key === key).place === place;
  return page.keys.map(
    (key, index) =>
      here(key) && (
        <Slot
          key={key}
          class={`pane in-${place}`}
          el={elements[index]}
          hidden={hidden || key !== page.visible[place]}
        />
      ),
  );
}

export default function Shell() {
  const link = useLink();
  const { page, failed } = usePushed();
  const [route, navigate] = useRoute(link);
  const [menuOpen, setMenuOpen] = useState(false);
  const cutOff = useCutOff(link.model);
  useParam("panes");
  const waiting = page?.workspaces.reduce((sum, workspace) => sum + workspace.waiting, 0);
  useEffect(() => {
    document.title = waiting ? `(${waiting}) iwf` : "iwf";
  }, [waiting]);
  if (!page) return failed ? <Failed error={failed} /> : <Loading />;

  const go = (changes) => {
    setMenuOpen(false);
    navigate(changes);
  };
  const { task, visible } = page;
  const onBoard = visible.main === "board";
  const title = page.screens.find(({ key }) => key === visible.main).title;
  const unknownTask = !task && route.task && route.task === page.route.task;
  return (
    <div class="shell" data-view={route.task && task ? visible.task : undefined}>
      {(cutOff || failed) && (
        <div class="cut-off" role="status">
          The connection to iwf is lost. Trying again…
        </div>
      )}
      <Rail page={page} open={menuOpen} go={go} />
      {menuOpen && (
        <button type="button" class="veil" aria-label="Close the menu" onClick={() => go({})} />
      )}
      <main>
        <header class="row bar">
          <Button
            kind="quiet phone-only"
            icon="menu"
            label="Menu"
            onClick={() => setMenuOpen(true)}
          />
          <h1 class="clip grow">{onBoard ? (page.workspace ?? "Welcome") : title}</h1>
          {page.workspace && (
            <Button kind="primary" icon="plus" onClick={() => go({ dialog: "task", form: null })}>
              New task
            </Button>
          )}
        </header>
        {unknownTask && <div class="callout">There is no task {route.task}. Pick one below.</div>}
        {onBoard && !page.workspace && <Welcome />}
        <Panes page={page} place="main" hidden={onBoard && !page.workspace} />
      </main>
      <aside aria-label="Task" hidden={!(route.task && task)}>
        {task && (
          <TaskHeader
            task={task}
            tabs={page.screens.filter(({ place }) => place === "task")}
            view={visible.task}
          />
        )}
        <Panes page={page} place="task" />
      </aside>
      <Panes page={page} place="dialog" />
    </div>
  );
}
