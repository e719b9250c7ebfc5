// One step of a run: what it was told, what it said, and what can be done about it.

import { useEffect, useState } from "preact/hooks";
import { useDraft } from "../kit/draft.js";
import { Explained } from "../kit/explained.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button, ConfirmButton, money } from "../kit/parts.jsx";
import { Status } from "./parts.jsx";
import { lasted } from "./pictures.jsx";

const SHOWN = 100_000;

const Text = ({ title, text, open }) =>
  text && (
    <details open={open}>
      <summary>{title}</summary>
      <pre class="block">
        {text.slice(0, SHOWN)}
        {text.length > SHOWN && "\n… `iwf run step` prints the rest."}
      </pre>
    </details>
  );

function Decision({ run, step }) {
  const link = useLink();
  const [note, setNote] = useDraft(`approval.${step.task_id}`);
  const decide = (verb) => async () =>
    (await link.attempt(`run.${verb}`, { id: run.id, step: step.id, note })) && setNote("");
  const answer = (text) => link.attempt("task.answer", { id: step.task_id, text });
  return (
    <>
      <div class="callout" data-state="waiting">
        {step.question}
      </div>
      {step.type === "approval" && (
        <textarea
          class="input"
          rows="2"
          aria-label="Note"
          placeholder="A note for the steps that follow"
          value={note}
          onInput={({ target }) => setNote(target.value)}
        />
      )}
      <div class="actions">
        {step.type === "approval" ? (
          <>
            <Button onClick={decide("reject")}>Reject</Button>
            <Button kind="primary" onClick={decide("approve")}>
              Approve
            </Button>
          </>
        ) : (
          step.options.map((option) => (
            <Button key={option} onClick={() => answer(option)}>
              {option}
            </Button>
          ))
        )}
      </div>
    </>
  );
}

/** What an approval is about: the work of the steps that it follows. */
function Before({ run, step, open }) {
  const earlier = run.steps.filter(
    ({ id, type, task_id }) => step.depends_on.includes(id) && type === "agent" && task_id,
  );
  return earlier.map(({ id, name, output, task_id }) => (
    <section key={id} class="card lines" aria-label={`From ${name}`}>
      <div class="row">
        <h3 class="clip grow">{name}</h3>
        <Button kind="quiet" onClick={open(task_id, "console")}>
          Console
        </Button>
        <Button kind="quiet" onClick={open(task_id, "diff")}>
          Diff
        </Button>
      </div>
      <p class="muted excerpt">{output}</p>
    </section>
  ));
}

function FollowUp({ run, step }) {
  const link = useLink();
  const [text, setText] = useDraft(`follow-up.${run.id}.${step.id}`);
  const send = async () =>
    (await link.attempt("run.send", { id: run.id, step: step.id, text })) && setText("");
  return (
    <div class="row">
      <textarea
        class="input"
        rows="2"
        aria-label="Follow-up"
        placeholder="Send a follow-up to this step's agent"
        value={text}
        onInput={({ target }) => setText(target.value)}
      />
      <Button icon="send" label="Send the follow-up" disabled={!text.trim()} onClick={send} />
    </div>
  );
}

export function StepPanel({ run, step, go }) {
  const link = useLink();
  const [detail, setDetail] = useState();
  useEffect(() => {
    let live = true;
    link.attempt("run.step", { id: run.id, step: step.id }).then((got) => live && setDetail(got));
    return () => {
      live = false;
    };
  }, [link, run.id, step.id, step.state, step.task_id, step.ended_at]);
  const tokens = step.input_tokens + step.output_tokens;
  const facts = [
    step.agent || "Approval",
    step.started_at && step.ended_at && lasted(step.ended_at - step.started_at),
    tokens &&
      `${step.input_tokens.toLocaleString()} in, ${step.output_tokens.toLocaleString()} out`,
    step.cost_usd && money(step.cost_usd),
  ];
  const works = step.type === "agent" && step.task_id;
  const open = (task, view) => () => go({ task, view });
  const showAttempts = step.attempts.length > 1 || step.attempts[0]?.tries > 1;
  return (
    <aside class="stack" aria-label="Step">
      <div>
        <div class="row">
          <h2 class="clip grow">{step.name}</h2>
          <Status state={step.state} />
          <Button
            kind="quiet"
            icon="close"
            label="Close the step"
            onClick={() => go({ step: null })}
          />
        </div>
        <p class="muted small">{facts.filter(Boolean).join(" · ")}</p>
      </div>
      {step.question && <Decision run={run} step={step} />}
      {step.question && step.type === "approval" && <Before {...{ run, step, open }} />}
      {step.error && (
        <div class="callout" data-state={step.state}>
          <Explained cause={step.error} />
        </div>
      )}
      {step.warnings.map((warning) => (
        <div key={warning} class="callout" data-state="waiting">
          {warning}
        </div>
      ))}
      <div class="row wrap">
        {step.state === "conflict" && (
          <Button kind="primary" onClick={() => link.attempt("task.resume", { id: step.task_id })}>
            Have its agent resolve it
          </Button>
        )}
        {works && <Button onClick={open(step.task_id, "console")}>Console</Button>}
        {works && <Button onClick={open(step.task_id, "diff")}>Diff</Button>}
        {step.state !== "todo" && !step.question && (
          <ConfirmButton
            kind=""
            question={`Rerun from “${step.name}”?`}
            detail="It and the steps after it start afresh. What they did leaves the run's result."
            onConfirm={() => link.attempt("run.rerun", { id: run.id, step: step.id })}
          >
            Rerun from here
          </ConfirmButton>
        )}
      </div>
      <Text open title="Output" text={detail?.step.output} />
      {!step.question && (
        <Text
          open={!step.output}
          title={step.task_id ? "Prompt" : "Prompt, not yet filled in"}
          text={detail?.prompt}
        />
      )}
      {showAttempts && (
        <details open>
          <summary>Attempts</summary>
          <div class="card rows">
            {step.attempts.map((attempt, number) => (
              <button
                type="button"
                class="row"
                key={attempt.task_id}
                title={attempt.error}
                onClick={open(attempt.task_id, "console")}
              >
                <span class={attempt.current ? "clip grow" : "clip grow muted"}>
                  {attempt.label || `Round ${number + 1}`}
                </span>
                <span class="muted small numbers">
                  {attempt.tries > 1 && `${attempt.tries} tries`}{" "}
                  {attempt.cost_usd > 0 && money(attempt.cost_usd)}
                </span>
                <Status state={attempt.state} />
              </button>
            ))}
          </div>
        </details>
      )}
      {works && step.state !== "cancelled" && <FollowUp run={run} step={step} />}
    </aside>
  );
}
