import { useState } from "preact/hooks";
import { Asking, invitation, Options, useAnswers } from "../kit/answers.jsx";
import { useDraft } from "../kit/draft.js";
import { Explained } from "../kit/explained.jsx";
import { agentOf, Cost, Elapsed, Hazards } from "../kit/facts.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button, Counts, capitalised, plural, StateLabel } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";
import { sends } from "../kit/reading.js";
import { moment } from "../kit/time.js";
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

  return (
    <form class="reply row" onSubmit={submit}>
      <textarea
        class="input"
        rows={1}
        aria-label={label}
        placeholder={placeholder}
        value={text}
        onInput={({ target }) => setText(target.value)}
        onKeyDown={(event) => sends(event) && submit(event)}
      />
      {text.trim() && <Button kind="primary" icon="send" label="Send" onClick={submit} />}
    </form>
  );
}

const Answers = ({ task }) => (
  <>
    <Options task={task} keyed />
    <Reply
      task={task}
      label="Your answer"
      placeholder={invitation(task.question)}
      send={useAnswers(task).write}
    />
  </>
);

/** A step makes sense only with its run. */
function OfRun({ task }) {
  const link = useLink();
  const { data: run } = useQuery("run.show", { id: task.run, brief: true });
  const open = () => link.navigate({ screen: "runs", run: task.run, step: task.step, task: null });
  return (
    run && (
      <button type="button" class="clip link" onClick={open}>
        {run.name}
      </button>
    )
  );
}

function OfSpec({ task }) {
  const link = useLink();
  const open = () => link.navigate({ screen: "teams", spec: task.spec, task: null });
  return (
    <button type="button" class="clip link" onClick={open}>
      Its spec
    </button>
  );
}

function LastWords({ id }) {
  const { data } = useQuery("inbox.said", { id });
  // Its line is there from the start, so that a short one moves no button.
  return <p class="text muted said">{data}</p>;
}

function Decisions({ task, reason, open }) {
  const link = useLink();
  if (task.question) return <Answers key={task.question.id} task={task} />;
  if (reason === "review") {
    const compare = () => link.navigate({ screen: "inbox", task: task.id, dialog: "attempts" });
    return (
      <>
        <Hazards task={task} />
        <Button kind="option" onClick={open}>
          Review changes
        </Button>
        {task.rivals.length > 0 && (
          <Button kind="option" onClick={compare}>
            Compare {task.rivals.length + 1} attempts
          </Button>
        )}
      </>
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

  return (
    <article class="card item" data-state={task.state} aria-current={selected || undefined}>
      <div class="row meta">
        <StateLabel state={task.state}>
          {LABELS[task.state] ?? LABELS[reason] ?? capitalised(reason)}
        </StateLabel>
        {many && <span class="clip">{task.workspace}</span>}
        {task.rivals.length > 0 && <span class="clip">{agentOf(task)}</span>}
        {task.step && task.run && <OfRun task={task} />}
        {task.spec && <OfSpec task={task} />}
        {blocks > 0 && <span class="tag">Blocks {plural(blocks, "task")}</span>}
        <span class="grow" />
        {task.files_changed > 0 && <Counts added={task.lines_added} removed={task.lines_removed} />}
        <Cost task={task} />
        <Elapsed since={task.changed_at} />
      </div>
      <button type="button" class="open clip" onClick={open}>
        {task.title}
      </button>
      {task.question ? (
        <p class="text">
          <Asking question={task.question} />
        </p>
      ) : (
        task.error && (
          <div class="text muted">
            <Explained cause={task.error} />
          </div>
        )
      )}
      {reason === "reply" && !task.error && <LastWords key={task.turns} id={task.id} />}
      {task.resumes_at && (
        <p class="text muted">It resumes by itself at {moment(task.resumes_at)}.</p>
      )}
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
