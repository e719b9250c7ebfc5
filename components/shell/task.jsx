// A task's tab: its title, facts and actions above its views.

import TaskActions from "additions:task_actions";
import TaskNotes from "additions:task_notes";
import { useState } from "preact/hooks";
import { Explained } from "../kit/explained.jsx";
import { agentOf, Cost } from "../kit/facts.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button, Counts, Empty, Loading, StateLabel } from "../kit/parts.jsx";
import { Verb } from "../kit/verbs.jsx";
import { Dock } from "./dock.jsx";
import { stepThrough } from "./keys.js";
import { Pane } from "./panes.jsx";
import { groupWith } from "./tiles.js";

const abortsInReach = (task, phone) => phone && task.state === "running";

function NextStep({ task, phone, reviewing, review, next }) {
  const inReview = task.state === "awaiting_review";
  return (
    <div class="row next-step">
      {abortsInReach(task, phone) && <Verb task={task} verb="abort" />}
      {!inReview && (
        <Verb task={task} verb="finish" kind={task.error || reviewing ? "" : "primary"} />
      )}
      {task.state !== "idle" && <Verb task={task} verb="resume" kind="primary" />}
      {["accept", "start", "restore"].map((verb) => (
        <Verb key={verb} task={task} verb={verb} kind="primary" />
      ))}
      {inReview && !reviewing && (
        <Button kind="primary" onClick={review}>
          Review
        </Button>
      )}
      {next && ["merged", "discarded"].includes(task.state) && (
        <Button
          kind={task.state === "merged" ? "primary" : ""}
          title="The next task that needs you (])"
          onClick={next}
        >
          Next task
        </Button>
      )}
    </div>
  );
}

function Header({ task, phone, reviewing, nextStep, close }) {
  const link = useLink();
  const [more, setMore] = useState(false);
  const rename = async ({ target }) => {
    const edited = await link.attempt("task.edit", { id: task.id, title: target.value });
    target.value = (edited ?? task).title;
  };
  const edit = () => link.navigate({ task: task.id, dialog: "task", form: "edit" });
  return (
    <header class="task-header" data-state={task.state}>
      <div class="row">
        {phone && <Button kind="quiet back" icon="back" label="Back" onClick={close} />}
        <input
          class="title grow"
          aria-label="Task title"
          key={task.title}
          defaultValue={task.title}
          onChange={rename}
        />
        {phone ? (
          <Button
            kind="quiet"
            icon="more"
            label="More actions"
            aria-expanded={more}
            onClick={() => setMore(!more)}
          />
        ) : (
          nextStep
        )}
        {!phone && <Button kind="quiet" icon="close" label="Close the task" onClick={close} />}
      </div>
      <div class="row wrap about">
        <div class="row facts">
          <StateLabel state={task.state} />
          <span class="clip workspace">{task.workspace}</span>
          <span class="clip agent">{agentOf(task)}</span>
          <span class="clip branch" title={task.branch ?? undefined}>
            {task.branch ?? task.id} → {task.base}
          </span>
          {task.start_commit && (
            <span class="numbers branch" title="The commit it started from">
              from {task.start_commit.slice(0, 7)}
            </span>
          )}
          <Cost task={task} />
        </div>
        <div class="row wrap verbs" hidden={phone && !more}>
          <TaskActions task={task} />
          {task.verbs.includes("edit") && <Button onClick={edit}>Edit</Button>}
          {!abortsInReach(task, phone) && <Verb task={task} verb="abort" />}
          <Verb task={task} verb="delete" />
          {!reviewing && !task.verbs.includes("delete") && <Verb task={task} verb="discard" />}
        </div>
      </div>
      {(task.error || task.waits_for) && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        <div class="callout" tabIndex={0}>
          <Explained cause={task.error ?? task.waits_for} />
        </div>
      )}
      <TaskNotes task={task} />
    </header>
  );
}

export function TaskTab({ tab, task, bench, offered, phone, active, waiting }) {
  const link = useLink();
  const id = bench.taskIn(tab);
  const close = () => (phone ? bench.navigate({ task: null, view: null }) : bench.close(tab));
  if (task === null) {
    return (
      <Empty title={`There is no task ${id.slice(0, 40)}`} text="It may have been deleted.">
        <Button onClick={close}>Close the task</Button>
      </Empty>
    );
  }
  const show = (view) => bench.navigate({ task: id, view });
  const reviewing = groupWith(bench.inner, "diff").active === "diff";
  const nextStep = task && (
    <NextStep
      next={waiting > 0 && (() => stepThrough(link, bench, 1))}
      task={task}
      phone={phone}
      reviewing={reviewing}
      review={() => show("diff")}
    />
  );
  const label = (key) => (
    <>
      {offered.find((screen) => screen.key === key).title}
      {key === "diff" && task?.files_changed > 0 && (
        <Counts added={task.lines_added} removed={task.lines_removed} />
      )}
    </>
  );
  const sideBySide = (
    <Button
      kind="quiet split"
      aria-pressed={bench.split}
      label="Diff beside the console"
      icon="split"
      onClick={bench.toggleSplit}
    />
  );
  return (
    <aside class="task-tab" aria-label="Task">
      {task ? (
        <Header key={task.id} {...{ task, phone, reviewing, nextStep, close }} />
      ) : (
        <header class="task-header waiting">
          <Loading />
        </header>
      )}
      <Dock
        kind="inner"
        name="Views of the task"
        layout={bench.inner}
        onChange={phone ? undefined : bench.setInner}
        usualShare={({ axis }) => (axis === "x" ? 0.42 : 0.5)}
        onPick={show}
        label={label}
        tools={(_, last) => (phone ? nextStep : last && sideBySide)}
        content={(key, shown) => <Pane tab={tab} screen={key} active={active && shown} />}
      />
    </aside>
  );
}
