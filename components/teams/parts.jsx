// What the team's page and a spec's page both show.
import { useState } from "preact/hooks";
import { FormDialog, Select, useForm } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button, capitalised, Field, plural, StateLabel } from "../kit/parts.jsx";

const STATES = {
  running: ["running", "Running"],
  waiting: ["waiting", "Needs you"],
  halted: ["failed", "Halted"],
  review: ["awaiting_review", "In review"],
  merged: ["merged", "Merged"],
  done: ["discarded", "Ended"],
  cancelled: ["discarded", "Cancelled"],
};
const toneOf = (spec) => STATES[spec.state][0];
export const isOpen = (step) => ["pending", "in_progress"].includes(step.status);
export const labelOf = (spec) => spec.id || "Next spec";
const isQueued = (spec) => spec.turns.at(-1)?.state === "queued";

export const SpecState = ({ spec }) => (
  <StateLabel state={isQueued(spec) ? "queued" : toneOf(spec)}>
    {isQueued(spec) ? "Queued" : STATES[spec.state][1]}
  </StateLabel>
);

export const Section = ({ title, count, actions, children }) => (
  <section class="stack section" aria-label={title}>
    <div class="row wrap">
      <h2 class="grow">
        {title} {count > 0 && <span class="muted numbers">{count}</span>}
      </h2>
      {actions}
    </div>
    {children}
  </section>
);

/** The roles in their usual order. Those after the one that has it are to come, or to come again. */
export function Track({ spec }) {
  const now = spec.roles.indexOf(spec.role);
  return (
    <ol class="track" aria-label="Roles">
      {spec.roles.map((role, index) => {
        const turns = spec.turns.filter((turn) => turn.kind === "turn" && turn.role === role);
        const passed = turns.at(-1)?.state === "done" && !spec.unchecked.includes(role);
        const here = index === now;
        const done = passed && (now < 0 || index < now);
        const state = here ? (isQueued(spec) ? "queued" : toneOf(spec)) : done ? "done" : null;
        return (
          <li key={role} data-state={state} aria-current={here ? "step" : undefined}>
            <span class="bar" />
            <span class="name clip">
              {capitalised(role)}
              {turns.length > 1 && <span class="numbers"> ×{turns.length}</span>}
            </span>
          </li>
        );
      })}
    </ol>
  );
}

function NoteDialog({ spec, operation, fields, label, roles, children, ...rest }) {
  const link = useLink();
  const { values, bind } = useForm({});
  const send = () => link.call(operation, { spec: spec.key, ...fields, ...values });
  const others = spec.roles.map((role) => [role, capitalised(role)]);
  return (
    <FormDialog small onSubmit={send} {...rest}>
      {children}
      {roles && (
        <Field label="Who goes on">
          <Select options={[["", "Whoever was next"], ...others]} {...bind("role")} />
        </Field>
      )}
      <Field label={label}>
        <textarea class="input" rows={3} autofocus {...bind("note")} />
      </Field>
    </FormDialog>
  );
}

export function Resume({ spec, kind, children = "Resume" }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button kind={kind} onClick={() => setOpen(true)}>
        {children}
      </Button>
      {open && (
        <NoteDialog
          spec={spec}
          roles
          operation="spec.resume"
          title={`Resume ${labelOf(spec)}`}
          label="What it should know (optional)"
          verb="Resume"
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}

function Gate({ spec }) {
  const link = useLink();
  const [rejecting, setRejecting] = useState(false);
  // The gate is named, so that a later one is never opened unseen.
  const gate = { task: spec.task };
  return (
    <>
      <Button onClick={() => setRejecting(true)}>Reject</Button>
      <Button
        kind="primary"
        onClick={() => link.attempt("spec.approve", { spec: spec.key, ...gate })}
      >
        Approve deploy
      </Button>
      {rejecting && (
        <NoteDialog
          spec={spec}
          operation="spec.reject"
          fields={gate}
          title={`Do not deploy ${spec.id}`}
          label="What the builder should change"
          verb="Reject"
          onClose={() => setRejecting(false)}
        >
          <p class="muted">Without a note, the spec goes to review as it is, undeployed.</p>
        </NoteDialog>
      )}
    </>
  );
}

/** Why the spec needs a person, and the buttons that settle it. */
export function Need({ spec, ops }) {
  const link = useLink();
  const { needs, task } = spec;
  if (!needs) return null;
  const turn = spec.turns.at(-1);
  const open = (view) => () => link.navigate({ task, view });
  const unchecked =
    needs === "review" &&
    spec.unchecked.length > 0 &&
    `The ${spec.unchecked.join(" and the ")} did not pass this code.`;
  const text =
    needs === "deploy" ? turn.question.split("\n\n")[0] : (spec.reason ?? "The team is done.");
  const steps = ops.filter((step) => step.spec_id === spec.id && isOpen(step)).length;
  return (
    <div class="callout need" data-state={toneOf(spec)}>
      <p>
        {[text, unchecked].filter(Boolean).join(" ")}
        {steps > 0 && ["deploy", "review"].includes(needs) && (
          <strong> {plural(steps, "manual step")} still open.</strong>
        )}
      </p>
      <div class="actions">
        {needs === "deploy" && spec.turns.length > 1 && (
          <Button kind="quiet" onClick={open("diff")}>
            Diff
          </Button>
        )}
        {needs === "deploy" && <Gate spec={spec} />}
        {needs === "resume" && turn.kind === "turn" && (
          <Button onClick={open("console")}>Open its console</Button>
        )}
        {needs === "resume" && <Resume spec={spec} kind="primary" />}
        {needs === "answer" && (
          <Button kind="primary" onClick={open("console")}>
            Answer the {spec.role}
          </Button>
        )}
        {needs === "review" && <Resume spec={spec}>Send back</Resume>}
        {needs === "review" && (
          <Button kind="primary" onClick={open("diff")}>
            Review and merge
          </Button>
        )}
      </div>
    </div>
  );
}
