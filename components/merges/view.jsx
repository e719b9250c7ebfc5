import { useState } from "preact/hooks";
import { Explained } from "../kit/explained.jsx";
import { Hazards } from "../kit/facts.jsx";
import { Checkbox } from "../kit/form.jsx";
import { useLink, useParam, usePushed } from "../kit/mount.jsx";
import { Button, Counts, money, PageHead, Pending, plural, Tag } from "../kit/parts.jsx";
import { moment } from "../kit/time.js";
import { WorkspaceSwitch } from "../kit/workspace.jsx";
import { Check, story } from "./checks.jsx";
import { Revert } from "./revert.jsx";

export { default as css } from "./view.css";

function Title({ id, children }) {
  const link = useLink();
  return (
    <button
      type="button"
      class="name clip"
      onClick={() => link.navigate({ task: id, view: "diff" })}
    >
      {children}
    </button>
  );
}

function Ready({ tasks }) {
  const link = useLink();
  // The commit is kept with the tick, so work that came later is never merged unseen.
  const [ticked, setTicked] = useState({});
  const [squash, setSquash] = useState(false);
  const chosen = tasks.filter((task) => ticked[task.id] === task.head);
  const tick = (some, on) =>
    setTicked({ ...ticked, ...Object.fromEntries(some.map((t) => [t.id, on && t.head])) });
  const merge = () => {
    const heads = Object.fromEntries(chosen.map((task) => [task.id, task.head]));
    const ids = chosen.map((task) => task.id);
    return link.attempt("queue.add", { ids, heads, squash, wait: false }).then(() => setTicked({}));
  };
  return (
    <section aria-label="In review">
      <h2>In review</h2>
      <div class="card rows">
        {tasks.map((task) => (
          <div class="item" key={task.id}>
            <div class="row">
              <input
                type="checkbox"
                aria-label={`Choose ${task.title}`}
                checked={chosen.includes(task)}
                onChange={({ target }) => tick([task], target.checked)}
              />
              <div class="row wrap grow about">
                <Title id={task.id}>{task.title}</Title>{" "}
                {!task.error &&
                  task.checks.length > 0 &&
                  task.checks.every((c) => c.commit === task.head) && (
                    <Tag tone={passes(task) ? "green" : "red"}>
                      {passes(task) ? "Checked" : "Check failed"}
                    </Tag>
                  )}
                <Hazards task={task} />
              </div>
              {task.files_changed === 0 ? (
                <span class="muted numbers">No changes</span>
              ) : (
                <Counts added={task.lines_added} removed={task.lines_removed} />
              )}
            </div>
            {task.error && (
              <div class="callout">
                <Explained cause={task.error} />
              </div>
            )}
          </div>
        ))}
        <div class="item row wrap">
          <Checkbox checked={chosen.length === tasks.length} onChange={(on) => tick(tasks, on)}>
            All
          </Checkbox>
          <span class="grow" />
          <Checkbox checked={squash} onChange={setSquash}>
            Squash each
          </Checkbox>
          <Button kind="primary" disabled={!chosen.length} onClick={merge}>
            Merge {chosen.length ? plural(chosen.length, "task") : ""}
          </Button>
        </div>
      </div>
    </section>
  );
}

const passes = (task) => task.checks.every((result) => result.passed);

function Queue({ tasks }) {
  const link = useLink();
  return (
    <section aria-label="Queue">
      <h2>Queue</h2>
      <div class="card rows">
        {tasks.map((task) => (
          <div class="item row" key={task.id}>
            <span class="state" data-state="merging" />
            <div class="grow lines">
              <Title id={task.id}>{task.title}</Title>
              <span class="muted clip">{task.activity}</span>
            </div>
            <Button kind="quiet" onClick={() => link.attempt("queue.remove", { id: task.id })}>
              Take out
            </Button>
          </div>
        ))}
      </div>
    </section>
  );
}

function Landed({ merge }) {
  const { task, kind, base, commit, checks, reverted, cost_usd } = merge;
  const agent = [merge.runtime, merge.model].filter(Boolean).join(" ");
  const facts = [agent && `Written by ${agent}`, cost_usd && money(cost_usd)];
  facts.push(merge.risk && `${merge.risk.toLowerCase()} risk`, !checks.length && "not checked");
  return (
    <article class="item" aria-label={merge.title}>
      <div class="row">
        <Title id={task}>{kind === "revert" ? `Revert: ${merge.title}` : merge.title}</Title>
        {reverted && <span class="tag">Reverted</span>}
        <span class="grow" />
        <time class="muted numbers">{moment(merge.at)}</time>
      </div>
      <div class="row">
        <p class="muted grow">
          {story(merge)}. {kind !== "revert" && `${facts.filter(Boolean).join(", ")}.`}
        </p>
        {commit && kind !== "revert" && !reverted && (
          <Revert id={task} base={base} title={merge.title} />
        )}
      </div>
      {checks.map((result) => (
        <Check key={result.run} result={result} />
      ))}
    </article>
  );
}

export default function Merges() {
  const link = useLink();
  const workspace = useParam("workspace");
  const { waiting, history, failed } = usePushed();
  if (!(waiting && history)) return <Pending error={failed} />;
  return (
    <div class="page merges">
      <PageHead title="Merges">
        <WorkspaceSwitch value={workspace} />
      </PageHead>
      {waiting.ready.length > 0 && <Ready tasks={waiting.ready} />}
      {waiting.queue.length > 0 && <Queue tasks={waiting.queue} />}
      <section aria-label="History">
        <h2>History</h2>
        {history.merges.length ? (
          <div class="card rows">
            {history.merges.map((merge) => (
              <Landed key={merge.task + merge.at} merge={merge} />
            ))}
          </div>
        ) : (
          <p class="muted">
            Nothing has been merged yet. Each merge will show who wrote it, what was checked and who
            let it in.
          </p>
        )}
        {history.more && <Button onClick={() => link.act("more")}>Show older</Button>}
      </section>
    </div>
  );
}
