import { useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { Button, capitalised, useDraft } from "../kit/parts.jsx";

function Question({ question, answer }) {
  const [picked, setPicked] = useState([]);
  const toggle = (option) =>
    setPicked(picked.includes(option) ? picked.filter((o) => o !== option) : [...picked, option]);
  const permission = question.kind === "permission";
  return (
    <section class="question stack" data-state="waiting" aria-label="Question">
      <strong>{question.text}</strong>
      {question.detail && <pre>{question.detail}</pre>}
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

export function Composer({ task: { id, question, verbs, steerable, state } }) {
  const link = useLink();
  const [text, setText] = useDraft(`message.${id}`);
  const [sending, setSending] = useState(false);
  if (!verbs.includes("send") || (!steerable && verbs.includes("abort"))) return null;

  const answer = (text) => link.attempt("task.answer", { id, text, question: question.id });
  const permission = question?.kind === "permission";
  const submit = async () => {
    if (sending || !text.trim()) return;
    setSending(true);
    const sent = question
      ? answer(permission ? `deny: ${text}` : text)
      : link.attempt("task.send", { id, text });
    if (await sent) setText("");
    setSending(false);
  };
  const onKeyDown = (event) => {
    // On a touch keyboard, Enter is the only way to a new line.
    const typing = event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches;
    if (event.key === "Enter" && !typing) {
      event.preventDefault();
      submit();
    }
  };
  const answering = permission ? "Or deny, and say why" : "Or write your own answer";
  const messaging = state === "awaiting_review" ? "Ask for changes" : "Message the agent";
  return (
    <footer class="composer stack">
      {question && <Question key={question.id} question={question} answer={answer} />}
      <div class="row">
        <textarea
          class="input"
          rows={1}
          aria-label={question ? "Answer" : "Message"}
          placeholder={question ? answering : messaging}
          value={text}
          onInput={({ target }) => setText(target.value)}
          onKeyDown={onKeyDown}
        />
        <Button kind="primary" icon="send" label="Send" disabled={!text.trim()} onClick={submit} />
      </div>
    </footer>
  );
}
