import { useState } from "preact/hooks";
import { useLink } from "../../kit/mount.jsx";
import { Button, capitalised } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";
import css from "../notes.css";

const PATHS_SHOWN = 8;

const Level = ({ level, children }) => (
  <span class="tag" data-risk={level}>
    {capitalised(level.toLowerCase())}
    {children}
  </span>
);

function Reasons({ task, reasons }) {
  const link = useLink();
  return (
    <ul>
      {reasons.map(({ level, text, paths }) => (
        <li key={level + text}>
          <Level level={level} />
          <p>
            {text}
            {paths.slice(0, PATHS_SHOWN).map((file) => (
              <button
                type="button"
                key={file}
                onClick={() => link.navigate({ task: task.id, view: "diff", file })}
              >
                {file}
              </button>
            ))}
            {paths.length > PATHS_SHOWN && ` and ${paths.length - PATHS_SHOWN} more`}
          </p>
        </li>
      ))}
    </ul>
  );
}

function Screening({ task, screening: { reviewer, rule, held } }) {
  const link = useLink();
  return (
    <>
      {reviewer && (
        <div class="screening">
          <span class="tag" data-risk={reviewer.state === "failed" && "HIGH"}>
            Reviewer
          </span>
          <p>
            {reviewer.state === "working" ? "Reading the changes…" : reviewer.text}
            <button
              type="button"
              onClick={() => link.navigate({ task: reviewer.task, view: null })}
            >
              Its log
            </button>
          </p>
        </div>
      )}
      {held && task.state === "awaiting_review" && (
        <div class="screening">
          <span class="tag">Rule</span>
          <p>
            {held} <span class="muted">A task merges by itself when {rule}.</span>
          </p>
        </div>
      )}
    </>
  );
}

function Notes({ task }) {
  const link = useLink();
  const { id } = task;
  const [open, setOpen] = useState(false);
  const risk = useQuery("task.risk", { id }, `risk:${id}`).data;
  const screening = useQuery("task.screening", { id }, "advice").data;
  // Drawn from the task at once, so that the diff does not jump when the reasons come.
  const { level, reasons } = risk ?? { level: task.risk, reasons: [] };
  const mayAsk =
    task.state === "awaiting_review" &&
    screening &&
    (screening.reviewer?.state ?? "failed") === "failed";
  return (
    level && (
      <section class="risk-notes remark" aria-label="Risk">
        <style>{css}</style>
        <div class="row">
          <Level level={level}> risk</Level>
          {reasons.length ? (
            <button
              type="button"
              class="row grow"
              aria-expanded={open}
              onClick={() => setOpen(!open)}
            >
              <span class="clip">{reasons[0].text}</span>
              <span class="muted numbers">
                {open ? "Hide" : reasons.length > 1 ? `+${reasons.length - 1} more` : "Where?"}
              </span>
            </button>
          ) : (
            <span class="muted grow clip">{risk && "No rule finds anything."}</span>
          )}
          {mayAsk && (
            <Button kind="quiet" onClick={() => link.attempt("task.ask-reviewer", { id })}>
              Ask a reviewer
            </Button>
          )}
        </div>
        {open && <Reasons task={task} reasons={reasons} />}
        {screening && <Screening task={task} screening={screening} />}
      </section>
    )
  );
}

export default ({ task }) => <Notes key={task.id + task.state + task.head} task={task} />;
