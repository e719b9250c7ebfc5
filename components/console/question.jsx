import { useState } from "preact/hooks";
import { Button, capitalised } from "../kit/parts.jsx";
import { EditDiff } from "./edit.jsx";

export function Question({ question, answer }) {
  const [picked, setPicked] = useState([]);
  const toggle = (option) =>
    setPicked(picked.includes(option) ? picked.filter((o) => o !== option) : [...picked, option]);
  const permission = question.kind === "permission";
  return (
    <section class="question stack" data-state="waiting" aria-label="Question">
      <strong>{question.text}</strong>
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
        {question.options.map((option, index) => (
          <Button
            key={option}
            kind={permission && index === 0 ? "primary" : ""}
            aria-pressed={question.multiple ? picked.includes(option) : undefined}
            onClick={() => (question.multiple ? toggle(option) : answer(option))}
          >
            {permission ? capitalised(option) : option}
          </Button>
        ))}
        {question.multiple && (
          <Button
            kind="primary"
            disabled={!picked.length}
            onClick={() => answer(picked.join(", "))}
          >
            Answer
          </Button>
        )}
      </div>
    </section>
  );
}
