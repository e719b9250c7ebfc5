// The ops register, as a checklist.
import { useState } from "preact/hooks";
import { Select } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button, capitalised, Icon, plural, Tag } from "../kit/parts.jsx";
import { isOpen, Section } from "./parts.jsx";

const TONES = { critical: "red", warning: "amber", info: "muted" };
const SHOWN_CLOSED = 50;

function Step({ step, workspace, awaiting, onTouched }) {
  const link = useLink();
  const [unfolded, setUnfolded] = useState(false);
  const set = (fields) => {
    onTouched();
    return link.attempt("ops.set", { action: step.id, workspace, ...fields });
  };
  const priority = step.priority_override ?? step.priority;
  const facts = [
    step.spec_id,
    step.category !== "other" && step.category.replace("_", " "),
    step.source_agent && `from the ${step.source_agent}`,
    step.status === "skipped" && "skipped",
    step.task && (awaiting ? "waits for your approval" : "with an agent"),
  ];
  return (
    <div class="step" data-closed={!isOpen(step) || undefined}>
      <label class="tick">
        <input
          type="checkbox"
          aria-label={`Done: ${step.title}`}
          checked={!isOpen(step)}
          onChange={({ target }) => set({ status: target.checked ? "completed" : "pending" })}
        />
      </label>
      <button type="button" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
        <span class="words">{unfolded ? step.description : step.title}</span>
        <span class="hint">{facts.filter(Boolean).join(" · ")}</span>
      </button>
      {isOpen(step) && <Tag tone={TONES[priority]}>{capitalised(priority)}</Tag>}
      {unfolded && (
        <div class="stack unfolded">
          {step.verification_cmd && <pre class="exact">{step.verification_cmd}</pre>}
          <input
            class="input"
            aria-label="Notes"
            placeholder="Notes"
            defaultValue={step.notes ?? ""}
            key={step.notes}
            onChange={({ target }) => set({ notes: target.value })}
          />
          <div class="row wrap">
            <span class="hint grow">
              {step.id}
              {step.stale_since && isOpen(step) && " · later handoffs do not name it"}
              {step.resolved_by && ` · resolved by ${step.resolved_by}`}
            </span>
            <Select
              kind="fit"
              aria-label="Priority"
              options={Object.keys(TONES).map((name) => [name, capitalised(name)])}
              value={priority}
              onChange={({ target }) => set({ priority: target.value })}
            />
            {step.task && (
              <Button onClick={() => link.navigate({ task: step.task })}>Open its task</Button>
            )}
            {isOpen(step) && <Button onClick={() => set({ status: "skipped" })}>Skip</Button>}
          </div>
        </div>
      )}
    </div>
  );
}

/** With `spec`, only that spec's steps, and nothing that acts on them all. */
export function Ops({ ops, workspace, spec, awaiting = [] }) {
  const link = useLink();
  const [all, setAll] = useState(Boolean(spec));
  // A step that was just ticked stays in its place, so that a slip can be undone.
  const [order, setOrder] = useState([]);
  const open = ops.filter(isOpen);
  const closed = ops.filter((step) => !isOpen(step) && !order.includes(step.id));
  const held = order.map((id) => ops.find((step) => step.id === id)).filter(Boolean);
  const current = [...held, ...open.filter((step) => !held.includes(step))];
  const shown = all ? [...current, ...closed.slice(-SHOWN_CLOSED)] : current;
  const add = async (event) => {
    event.preventDefault();
    const form = event.currentTarget;
    const text = form.elements.text.value.trim();
    if (text && (await link.attempt("ops.add", { text, workspace, spec }))) form.reset();
  };
  const actions = !spec && (
    <>
      {closed.length > 0 && (
        <Button kind="quiet" onClick={() => setAll(!all)}>
          {all ? "Hide" : "Show"} {closed.length} done
        </Button>
      )}
      {open.some((step) => step.status === "pending") && (
        <Button kind="quiet" onClick={() => link.attempt("ops.resolve", { workspace })}>
          Give to an agent
        </Button>
      )}
      {awaiting.length > 0 && (
        <Button kind="primary" onClick={() => link.attempt("ops.approve", { workspace })}>
          Approve {plural(awaiting.length, "step")}
        </Button>
      )}
    </>
  );
  return (
    <Section title="Manual steps" count={open.length} actions={actions}>
      <div class="card rows">
        {shown.map((step) => (
          <Step
            key={step.id}
            step={step}
            workspace={workspace}
            awaiting={awaiting.includes(step.id)}
            onTouched={() => setOrder(shown.map(({ id }) => id))}
          />
        ))}
        <form class="row slim adding" onSubmit={add}>
          <Icon name="plus" />
          <input class="input bare" name="text" aria-label="Add a step" placeholder="Add a step…" />
        </form>
      </div>
    </Section>
  );
}
