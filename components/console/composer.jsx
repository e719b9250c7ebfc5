import { useRef, useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { Button, useDraft } from "../kit/parts.jsx";
import { byTouch } from "../kit/reading.js";
import { Attachments, useAttachments } from "../task_form/attachments.jsx";
import { useCompletion } from "./completion.js";
import { Question } from "./question.jsx";
import { Queue } from "./standing.jsx";

function placeholderFor({ question, state }) {
  if (question)
    return question.kind === "permission" ? "Or deny, and say why" : "Or write your own answer";
  return `${state === "awaiting_review" ? "Ask for changes" : "Message the agent"} · @ for files`;
}

/** `children` are the console's tools, which share its last row. */
export function Composer({ task, commands, children }) {
  const { id, question, verbs, can, state } = task;
  const link = useLink();
  const box = useRef();
  const [text, setText] = useDraft(`message.${id}`);
  const [sending, setSending] = useState(false);
  const files = useAttachments();
  const completion = useCompletion(id, box, text, setText, commands);
  const takesMessages =
    verbs.includes("send") && (can.includes("messages") || !verbs.includes("abort"));
  if (!takesMessages && !question) return <div class="row tools">{children}</div>;

  const answer = (reply) => link.attempt("task.answer", { id, text: reply, question: question.id });
  const ready = text.trim() && !files.busy && !sending;
  const submit = async (follow_up = false) => {
    if (!ready) return;
    setSending(true);
    const sent = question
      ? await answer(question.kind === "permission" ? `deny: ${text}` : text)
      : await link.attempt("task.send", { id, text, follow_up, attach: files.ids });
    // What was typed in the meantime stays.
    const now = box.current?.value ?? text;
    if (sent) setText(now.startsWith(text) ? now.slice(text.length) : now);
    if (sent && !question) files.clear();
    setSending(false);
  };
  const midTurn = state === "running";
  const steers = midTurn && can.includes("steer");
  const onKeyDown = (event) => {
    if (completion.onKeyDown(event)) return;
    // On a touch keyboard, Enter is the only way to a new line.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || byTouch()) return;
    event.preventDefault();
    submit(midTurn && (event.altKey || !steers));
  };
  const takeBack = (withdrawn) =>
    setText([withdrawn, box.current.value].filter(Boolean).join("\n\n"));
  return (
    <>
      <Queue task={task} takeBack={takeBack} />
      {question && <Question key={question.id} question={question} answer={answer} />}
      <div class="composer">
        {completion.list}
        <textarea
          rows={1}
          aria-label={question ? "Answer" : "Message"}
          placeholder={placeholderFor(task)}
          data-autofocus
          ref={box}
          value={text}
          onInput={({ target }) => {
            setText(target.value);
            completion.track();
          }}
          onKeyDown={onKeyDown}
          {...completion.field}
          {...(question ? {} : files.handlers)}
        />
        <div class="row tools">
          {question ? (
            <div class="row grow">{children}</div>
          ) : (
            <Attachments files={files}>{children}</Attachments>
          )}
          {steers && (
            <Button
              kind="quiet"
              title="Hold it until this turn ends (Alt+Enter)"
              disabled={!ready}
              onClick={() => submit(true)}
            >
              Follow up
            </Button>
          )}
          <Button
            kind="primary"
            icon="send"
            label="Send"
            title={steers ? "Steer: the agent reads it at its next step (Enter)" : "Send (Enter)"}
            disabled={!ready}
            onClick={() => submit(midTurn && !steers)}
          />
        </div>
      </div>
    </>
  );
}
