import TaskActions from "additions:task_actions";
import TaskNotes from "additions:task_notes";
import { useLink } from "../kit/mount.jsx";
import { Button, Counts, money, StateLabel } from "../kit/parts.jsx";
import { Verb } from "../kit/verbs.jsx";

export function TaskHeader({ task, tabs, view }) {
  const link = useLink();
  const rename = async ({ target }) => {
    const edited = await link.attempt("task.edit", { id: task.id, title: target.value });
    target.value = (edited ?? task).title;
  };
  const inReview = task.state === "awaiting_review";
  const close = () => link.navigate({ task: null, view: null, workspace: task.workspace });
  return (
    <header class="task-header" data-state={task.state}>
      <div class="row">
        <Button kind="quiet phone-only" icon="back" label="Back to the board" onClick={close} />
        <input
          class="title grow"
          aria-label="Task title"
          key={task.title}
          defaultValue={task.title}
          onChange={rename}
        />
        <Button kind="quiet desk-only" icon="close" label="Close the task" onClick={close} />
      </div>
      <div class="row wrap facts">
        <StateLabel state={task.state} />
        <span>{[task.runtime, task.model].filter(Boolean).join(" ")}</span>
        <span class="clip">
          {task.branch ?? task.id} → {task.base}
        </span>
        {task.cost_usd !== null && <span class="numbers">{money(task.cost_usd)}</span>}
      </div>
      {(task.error || task.waits_for) && <div class="callout">{task.error ?? task.waits_for}</div>}
      <TaskNotes task={task} />
      <div class="row wrap tab-row">
        <div class="tabs grow" role="tablist">
          {tabs.map(({ key, title }) => (
            <button
              type="button"
              role="tab"
              key={key}
              aria-selected={key === view}
              onClick={() => link.navigate({ view: key })}
            >
              {title}
              {key === "diff" && task.files_changed > 0 && (
                <Counts added={task.lines_added} removed={task.lines_removed} />
              )}
            </button>
          ))}
        </div>
        <div class="row verbs">
          <TaskActions task={task} />
          <Verb task={task} verb="delete" />
          {view !== "diff" && !task.verbs.includes("delete") && <Verb task={task} verb="discard" />}
          {task.verbs.includes("edit") && (
            <Button onClick={() => link.navigate({ dialog: "task", form: "edit" })}>Edit</Button>
          )}
          <Verb task={task} verb="abort" />
          {!inReview && <Verb task={task} verb="finish" kind={task.error ? "" : "primary"} />}
          {task.state !== "idle" && <Verb task={task} verb="resume" kind="primary" />}
          {["accept", "start", "restore"].map((verb) => (
            <Verb key={verb} task={task} verb={verb} kind="primary" />
          ))}
          {inReview && view !== "diff" && (
            <Button kind="primary" onClick={() => link.navigate({ view: "diff" })}>
              Review
            </Button>
          )}
        </div>
      </div>
    </header>
  );
}
