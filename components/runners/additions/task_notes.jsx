import { MoveButton } from "./task_actions.jsx";

export default function RunnerNotes({ task }) {
  return (
    task.unreachable && (
      <div class="callout row wrap" data-state="interrupted" role="status">
        <span class="words">
          The runner {task.runs_on} is unreachable. Whatever its agent does meanwhile arrives when
          it is back.
        </span>
        <MoveButton task={task} kind="">
          Go on elsewhere
        </MoveButton>
      </div>
    )
  );
}
