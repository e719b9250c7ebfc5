import { useState } from "preact/hooks";
import { Checkbox, useForm } from "../kit/form.jsx";
import { useLink, useParam, usePushed } from "../kit/mount.jsx";
import { Button, ConfirmButton, Empty, Failed, Field, Loading, Problem } from "../kit/parts.jsx";
import { moment } from "../kit/time.js";
import { Mark, Outside, Pipeline, Reviews } from "./sections.jsx";

export { default as css } from "./view.css";

const LOOKS = { open: "awaiting_review", merged: "merged", closed: "failed" };

function Branch({ task, status: { remote } }) {
  const link = useLink();
  const words = { missing: "is not on origin yet", behind: "has work that origin lacks" };
  if (remote === "current" || task.state === "merged") return null;
  const ready = task.verbs.includes("merge") && task.state !== "idle";
  return (
    <div class="row callout" data-state="waiting">
      <span class="grow">
        <code>{task.branch}</code> {words[remote]}. {!ready && "Finish the task to push it."}
      </span>
      <Button
        kind="primary"
        disabled={!ready}
        onClick={() => link.attempt("pr.push", { id: task.id })}
      >
        Push
      </Button>
    </div>
  );
}

function Proposal({ task, status, noun }) {
  const link = useLink();
  const {
    values: fields,
    set,
    bind,
  } = useForm({ title: status.title, body: status.body, draft: false });
  return (
    <section class="stack">
      <Field label="Title">
        <input class="input" {...bind("title")} />
      </Field>
      <Field label="Description">
        <textarea class="input" rows={9} {...bind("body")} />
      </Field>
      <div class="actions">
        <Checkbox onChange={(draft) => set({ draft })}>As a draft</Checkbox>
        <span class="grow" />
        <Button
          kind="primary"
          disabled={status.remote !== "current"}
          onClick={() => link.attempt("pr.create", { id: task.id, ...fields })}
        >
          Create {noun}
        </Button>
      </div>
    </section>
  );
}

function Footer({ task, status: { pull, checked_at } }) {
  const link = useLink();
  const [squash, setSquash] = useState(false);
  const { id, head } = task;

  return (
    <footer class="row wrap">
      <Button kind="quiet" onClick={() => link.call("pr.refresh", { id }).catch(() => null)}>
        Refresh
      </Button>
      <span class="muted grow clip">
        {checked_at ? `As of ${moment(checked_at)}` : "Not checked since iwf started"}
      </span>
      {pull.state === "open" && head && (
        <>
          <Checkbox checked={squash} onChange={setSquash}>
            Squash
          </Checkbox>
          <ConfirmButton
            kind="primary"
            question={`Merge “${pull.title}”?`}
            detail={`Commit ${head.slice(0, 8)}, whose diff you reviewed here, goes into ${pull.base} of ${pull.project}. CI: ${pull.ci ?? "none"}.`}
            onConfirm={() => link.attempt("pr.merge", { id, head, squash })}
          >
            Merge
          </ConfirmButton>
        </>
      )}
    </footer>
  );
}

export default function Pull() {
  const link = useLink();
  const taskId = useParam("task_id");
  const { page, failed } = usePushed();
  if (failed) return <Failed error={failed} />;
  if (!page || page.task.id !== taskId) return <Loading />;
  const { task, status } = page;
  const { pull, problem, forge } = status;
  if (!forge && !pull) {
    return (
      <Empty title="No forge to land on" text={problem}>
        <Button
          onClick={() =>
            link.navigate({ screen: "settings", section: "connections", task: null, view: null })
          }
        >
          Open Settings
        </Button>
      </Empty>
    );
  }
  if (!task.branch) return <Empty title="Not started" text="Its pull request will show here." />;
  const noun = forge === "gitlab" ? "merge request" : "pull request";
  const live = ["open", "draft"].includes(pull?.state);
  const wantsOne =
    !live && task.state !== "merged" && (pull?.state !== "merged" || pull.head !== task.head);
  return (
    <div class="pull">
      <div class="body">
        <Problem error={problem && { cause: problem }} />
        <Branch task={task} status={status} />
        {pull && (
          <header>
            <h2>
              <Outside url={pull.url}>{pull.title}</Outside>
            </h2>
            <p class="row wrap muted">
              <Mark look={LOOKS[pull.state]}>{pull.state}</Mark>
              {`${pull.project} ${forge === "gitlab" ? "!" : "#"}${pull.number} → ${pull.base}`}
              {live && pull.readiness && ` · ${pull.readiness.replaceAll("_", " ")}`}
            </p>
          </header>
        )}
        {wantsOne && <Proposal key={task.id + task.head} task={task} status={status} noun={noun} />}
        {pull && <Pipeline id={task.id} pull={pull} sent={status.ci_fixes.includes(pull.head)} />}
        {pull && <Reviews id={task.id} pull={pull} forwarded={status.forwarded} />}
      </div>
      {pull && <Footer task={task} status={status} />}
    </div>
  );
}
