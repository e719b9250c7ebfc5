import { Asking, Options } from "../kit/answers.jsx";
import { EditDiff } from "./edit.jsx";

export function Question({ task, task: { question } }) {
  return (
    <section class="question stack" data-state="waiting" aria-label="Question">
      <strong>
        <Asking question={question} />
      </strong>
      {(question.detail || question.edits?.length > 0) && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        <div class="detail stack scroller" tabIndex={0}>
          {question.edits?.map((edit, index) => (
            <EditDiff key={index} edit={edit} named whole />
          ))}
          {question.detail && question.edits?.length ? (
            <details>
              <summary class="muted">The whole request</summary>
              <pre>{question.detail}</pre>
            </details>
          ) : (
            <pre hidden={!question.detail}>{question.detail}</pre>
          )}
        </div>
      )}
      <div class="row wrap">
        <Options task={task} />
      </div>
    </section>
  );
}
