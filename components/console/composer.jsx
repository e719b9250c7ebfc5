import { useRef, useState } from "preact/hooks";
import { invitation, useAnswers } from "../kit/answers.jsx";
import { useCompletion } from "../kit/completion.js";
import { useDraft } from "../kit/draft.js";
import { useLink } from "../kit/mount.jsx";
import { Button } from "../kit/parts.jsx";
import { sends } from "../kit/reading.js";
import { Attachments } from "../task_form/attachments.jsx";
import { Question } from "./question.jsx";
import { Queue } from "./standing.jsx";

function placeholderFor({ question, state }) {
  if (question) return invitation(question);
  return `${state === "awaiting_review" ? "Ask for changes" : "Message the agent"} · @ for files`;
}

export const takesMessages = ({ verbs, can }) =>
  verbs.includes("send") && (can.includes("messages") || !verbs.includes("abort"));

/** `children` are the console's tools, which share its last row. */
export function Composer({ task, files, commands, children }) {
  const { id, question, can, state } = task;
  const link = useLink();
  const box = useRef();
  const answers = useAnswers(task);
  const [text, setText] = useDraft(`message.${id}`);
  const [sending, setSending] = useState(false);

  const completion = useCompletion({ task: id }, box, text, setText, commands);

  if (!takesMessages(task) && !question) return <div class="row tools">{children}</div>;

  const ready = text.trim() && !files.busy && !sending;
  const submit = async (follow_up = false) => {
    if (!ready) return;
    setSending(true);
    const sent = question
      ? await answers.write(text)
      : await link.attempt("task.send", { id, text, follow_up, attach: files.ids });
    // What was typed in the meantime stays.
    if (sent) setText((now) => (now.startsWith(text) ? now.slice(text.length) : now));
    if (sent && !question) files.clear();
    setSending(false);
  };
  const midTurn = state === "running";
  const steers = midTurn && can.includes("steer");
  const onKeyDown = (event) => {
    if (completion.onKeyDown(event)) return;
    if (!sends(event)) return;
    event.preventDefault();
    submit(midTurn && (event.altKey || !steers));
  };
  const takeBack = (withdrawn) => setText((now) => [withdrawn, now].filter(Boolean).join("\n\n"));
  return (
    <>
      <Queue task={task} takeBack={takeBack} />
      {question && <Question key={question.id} task={task} />}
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
