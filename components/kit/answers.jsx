// Answering a task's open question, in the inbox and in the console.

import { useState } from "preact/hooks";
import { useLink } from "./mount.jsx";
import { Button, capitalised } from "./parts.jsx";

export const invitation = ({ kind }) =>
  kind === "permission" ? "Or deny, and say why" : "Or write your own answer";

export function useAnswers({ id, question }) {
  const link = useLink();
  const choose = (text) => link.attempt("task.answer", { id, text, question: question.id });
  return {
    choose,
    write: (text) => choose(question.kind === "permission" ? `deny: ${text}` : text),
  };
}

/** What a permission is about, such as a command, is set apart so that it can be read exactly. */
export function Asking({ question: { kind, text } }) {
  const cut = kind === "permission" ? text.indexOf(": ") : -1;
  return cut < 0 ? (
    text
  ) : (
    <>
      {text.slice(0, cut + 2)}
      <code>{text.slice(cut + 2)}</code>
    </>
  );
}

/** A button for each option. With `keyed`, each shows the digit that presses it. */
export function Options({ task, task: { question }, keyed }) {
  const { choose } = useAnswers(task);
  const [picked, setPicked] = useState([]);
  const toggle = (option) =>
    setPicked(picked.includes(option) ? picked.filter((o) => o !== option) : [...picked, option]);
  const decision = question.kind !== "question";
  return (
    <>
      {question.options.map((option, index) => (
        <Button
          key={option}
          kind={decision && index === 0 ? "primary option" : "option"}
          aria-pressed={question.multiple ? picked.includes(option) : undefined}
          onClick={() => (question.multiple ? toggle(option) : choose(option))}
        >
          {keyed && index < 9 && (
            <span class="key" aria-hidden="true">
              <kbd>{index + 1}</kbd>
            </span>
          )}
          {decision ? capitalised(option) : option}
        </Button>
      ))}
      {question.multiple && (
        <Button kind="primary" disabled={!picked.length} onClick={() => choose(picked.join(", "))}>
          Answer
        </Button>
      )}
    </>
  );
}
