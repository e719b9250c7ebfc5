import { useState } from "preact/hooks";
import { Cost, Elapsed } from "../kit/facts.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button, Counts, capitalised, plural, useDraft } from "../kit/parts.jsx";
import { Verb, viewFor } from "../kit/verbs.jsx";

const LABELS = {
  reply: "Turn ended",
  draft: "Proposed",
  interrupted: "Interrupted",
  rate_limited: "Rate limited",
};

export function useOpen(task) {
  const link = useLink();
  return () => {
    link.act("choose", task.id);
    link.navigate({ screen: "inbox", task: task.id, view: viewFor(task) });
  };
}

function Reply({ task, label, placeholder, send }) {
  const [text, setText] = useDraft(`message.${task.id}`);
  const [sending, setSending] = useState(false);
  const submit = async (event) => {
    event.preventDefault();
    if (sending || !text.trim()) return;
    setSending(true);
    if (await send(text)) setText("");
    setSending(false);
  };
  const onKeyDown = (event) => {
    const typing = event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches;
    if (event.key === "Enter" && !typing) submit(event);
  };
  return (
    <form class="reply row" onSubmit={submit}>
      <textarea
        class="input"
        rows={1}
        aria-label={label}
        placeholder={placeholder}
        value={text}
        onInput={({ target }) => setText(target.value)}
        onKeyDown={onKeyDown}
      />
      {text.trim() && <Button kind="primary" icon="send" label="Send" onClick={submit} />}
    </form>
  );
}

function Answers({ task, task: { id, question } }) {
  const link = useLink();
  const [picked, setPicked] = useState([]);
  const answer = (text) => link.attempt("task.answer", { id, text, question: question.id });
  const choose = (option) => {
    if (!question.multiple) return answer(option);
    setPicked(picked.includes(option) ? picked.filter((o) => o !== option) : [...picked, option]);
  };
  const decision = question.kind !== "question";
  const permission = question.kind === "permission";
  return (
    <>
      {question.options.map((option, index) => (
        <Button
          key={option}
          kind={decision && index === 0 ? "primary option" : "option"}
          aria-pressed={question.multiple ? picked.includes(option) : undefined}
          onClick={() => choose(option)}
        >
          {index < 9 && (
            <span class="key" aria-hidden="true">
              <kbd>{index + 1}</kbd>
            </span>
          )}
          {decision ? capitalised(option) : option}
        </Button>
      ))}
      {question.multiple && (
        <Button kind="primary" disabled={!picked.length} onClick={() => answer(picked.join(", "))}>
          Answer
        </Button>
      )}
      <Reply
        task={task}
        label="Your answer"
        placeholder={permission ? "Or deny, and say why" : "Write an answer"}
        send={(text) => answer(permission ? `deny: ${text}` : text)}
      />
    </>
  );
}

function Decisions({ task, reason, open }) {
  const link = useLink();
  if (task.question) return <Answers key={task.question.id} task={task} />;
  if (reason === "review") {
    return (
      <Button kind="option" onClick={open}>
        Review changes
      </Button>
    );
  }
  if (reason === "reply") {
    const send = (text) => link.attempt("task.send", { id: task.id, text });
    return (
      <>
        <Verb task={task} verb="finish" kind="option" />
        <Reply task={task} label="Your reply" placeholder="Or tell it what is next" send={send} />
      </>
    );
  }
  return (
    <>
      <Verb task={task} verb="accept" kind="primary option" />
      <Verb task={task} verb="resume" kind="option" />
      <Verb task={task} verb={reason === "draft" ? "delete" : "discard"} />
    </>
  );
}

export function Item({ item: { task, reason, blocks }, selected, many }) {
  const open = useOpen(task);
  const text = task.question?.text ?? task.error;
  return (
    <article class="item" data-state={task.state} aria-current={selected || undefined}>
      <div class="row meta">
        <span class="state" data-state={task.state}>
          {LABELS[task.state] ?? LABELS[reason] ?? capitalised(reason)}
        </span>
        {many && <span class="clip">{task.workspace}</span>}
        {blocks > 0 && <span class="tag">Blocks {plural(blocks, "task")}</span>}
        <span class="grow" />
        {task.files_changed > 0 && <Counts added={task.lines_added} removed={task.lines_removed} />}
        <Cost task={task} />
        <Elapsed since={task.changed_at} />
      </div>
      <button type="button" class="open clip" onClick={open}>
        {task.title}
      </button>
      {text && <p class={task.question ? "text" : "text muted"}>{text}</p>}
      {task.question?.detail && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        <pre tabIndex={0}>{task.question.detail}</pre>
      )}
      <div class="decisions row wrap">
        <Decisions task={task} reason={reason} open={open} />
      </div>
    </article>
  );
}
