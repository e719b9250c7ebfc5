import { useState } from "preact/hooks";
import { PlainLines } from "../diff/lines.jsx";
import { AgentInput } from "../kit/agent_input.jsx";
import { Cost } from "../kit/facts.jsx";
import { useLink, usePushed } from "../kit/mount.jsx";
import { Button, Counts, Dialog, Icon, Problem, plural, StateLabel } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";

export { default as css } from "./view.css";

const FILES_SHOWN = 100;
const FILES_OPEN = 4;
const LINES_SHOWN = 200;

function Lines({ id, file: { path, old_blob, new_blob } }) {
  const request = { id, path, old_blob, new_blob, limit: LINES_SHOWN };
  const { data, error } = useQuery("task.hunks", request);
  if (!data) return error ? <Problem error={error} /> : <p class="muted">Loading…</p>;
  return (
    <>
      <PlainLines lines={data.lines} />
      {data.total > LINES_SHOWN && <p class="muted">The rest is in its review.</p>}
    </>
  );
}

function FileRow({ path, versions, opened }) {
  const [open, setOpen] = useState(opened);
  return (
    <>
      <div class="path">
        <button type="button" class="row" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Icon name="chevron" />
          {path}
        </button>
      </div>
      {versions.map(([id, file]) => (
        <div class="cell" key={id}>
          <p class="muted">
            {file && !file.binary && <Counts added={file.added} removed={file.removed} />}{" "}
            {file ? `${file.status}${file.binary ? ", binary" : ""}` : "Not changed"}
          </p>
          {open && file && !file.binary && <Lines id={id} file={file} />}
        </div>
      ))}
    </>
  );
}

function Checks({ checks }) {
  if (!checks.length) return <span class="muted">No checks</span>;
  const failed = checks.filter(({ passed }) => !passed).length;
  return (
    <span class={failed ? "removed" : "added"}>
      {failed ? `${plural(failed, "check")} failed` : "Checks pass"}
    </span>
  );
}

function Card({ attempt: { task, reason }, rank, contest, close }) {
  const link = useLink();
  const review = () => close({ task: task.id, view: "diff" });
  const keep = async () => (await link.attempt("attempts.keep", { id: task.id })) && review();
  const favoured = contest.judges_pick ? contest.judges_pick === task.id : rank === 1;
  const name = [task.agent ?? task.command ?? task.runtime, task.model].filter(Boolean).join(" ");
  return (
    <section class="attempt" aria-label={`Attempt ${rank}`}>
      <div class="row">
        <span class="muted numbers">{rank}</span>
        <h3 class="clip grow" title={name}>
          {name}
        </h3>
        {task.id === contest.judges_pick && <span class="tag">Judge's pick</span>}
        {task.id === contest.kept && <span class="tag">Kept</span>}
      </div>
      <div class="row wrap">
        <StateLabel state={task.state} />
        <Checks checks={task.checks} />
        <Counts added={task.lines_added} removed={task.lines_removed} />
        <Cost task={task} />
      </div>
      {(reason || task.error) && <p class="reason">{reason ?? task.error.split("\n")[0]}</p>}
      <div class="row">
        {task.rivals.length > 0 && task.state !== "discarded" && (
          <Button kind={favoured ? "primary" : ""} onClick={keep}>
            Keep this one
          </Button>
        )}
        <Button kind="quiet" onClick={review}>
          Review
        </Button>
      </div>
    </section>
  );
}

function Judge({ contest: { judge, kept, attempts } }) {
  const link = useLink();
  const [agent, setAgent] = useState("");
  const inReview = attempts.filter(({ task }) => task.state === "awaiting_review");
  const ask = () => link.attempt("attempts.judge", { id: inReview[0].task.id, agent });
  return (
    <>
      {judge && (
        <p class="verdict" role="status">
          <strong>Judge: </strong>
          {judge.state === "working" ? "Comparing the attempts…" : judge.text}
        </p>
      )}
      {!kept && inReview.length > 1 && (judge?.state ?? "failed") === "failed" && (
        <div class="row judge">
          <AgentInput
            aria-label="Judge"
            placeholder="The default agent"
            onInput={({ target }) => setAgent(target.value)}
          />
          <Button onClick={ask}>Ask a judge</Button>
        </div>
      )}
    </>
  );
}

function Comparison({ contest, files, close }) {
  const ids = contest.attempts.map(({ task }) => task.id);
  const paths = [...new Set(ids.flatMap((id) => (files[id] ?? []).map(({ path }) => path)))];
  const versions = (path) => ids.map((id) => [id, files[id]?.find((file) => file.path === path)]);
  return (
    <>
      <p class="muted">
        {contest.attempts[0].task.title} · ranked by checks, then by size and cost.
        {!contest.kept && " Keeping one discards the others, which can be restored."}
      </p>
      <Judge contest={contest} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <div class="columns" tabIndex={0}>
        <div style={{ "--count": ids.length }}>
          {contest.attempts.map((attempt, at) => (
            <Card key={attempt.task.id} rank={at + 1} {...{ attempt, contest, close }} />
          ))}
          {paths.slice(0, FILES_SHOWN).map((path, at) => (
            <FileRow key={path} path={path} versions={versions(path)} opened={at < FILES_OPEN} />
          ))}
        </div>
      </div>
      {paths.length > FILES_SHOWN && (
        <p class="muted">{plural(paths.length - FILES_SHOWN, "more file")} are in the reviews.</p>
      )}
    </>
  );
}

export default function Attempts() {
  const link = useLink();
  const { comparison, failed } = usePushed();
  const close = (changes) => {
    link.emit("comparison", null);
    link.navigate({ dialog: null, ...changes });
  };
  if (!comparison && !failed) return null;
  return (
    <Dialog title="Compare attempts" onClose={() => close()}>
      <Button kind="quiet close" icon="close" label="Close" onClick={() => close()} />
      {failed ? <Problem error={failed} /> : <Comparison {...comparison} close={close} />}
    </Dialog>
  );
}
