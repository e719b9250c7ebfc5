import { useContext, useState } from "preact/hooks";
import { Select } from "../kit/form.jsx";
import { Button } from "../kit/parts.jsx";
import { Editing, FieldFaults, Fields } from "./fields.jsx";

const OPEN_UP_TO = 3;

/** Draws its children only while it is open: a workflow may have a thousand steps. */
function Fold({ title, open: first, children, ...rest }) {
  const [open, setOpen] = useState(Boolean(first));
  return (
    <details open={open} onToggle={({ target }) => setOpen(target.open)} {...rest}>
      <summary>{title}</summary>
      {open && <div class="stack">{children}</div>}
    </details>
  );
}

function Dependencies({ step, number, others }) {
  const { doc } = useContext(Editing);
  const before = step.dependsOn ?? [];
  return (
    <div class="field">
      <span>Depends on</span>
      <div class="row wrap">
        {before.map((id) => (
          <Button
            key={id}
            label={`Stop depending on ${id}`}
            onClick={() => doc.reshape("arrow", { source: id, target: step.id, wanted: false })}
          >
            {id} ×
          </Button>
        ))}
        <Select
          kind="short"
          aria-label="Add a dependency"
          options={[["", "Add…"], ...others.filter((id) => !before.includes(id))]}
          value=""
          onChange={({ target }) => doc.reshape("arrow", { source: target.value, target: step.id })}
        />
      </div>
      <FieldFaults path={["steps", number, "dependsOn"]} />
    </div>
  );
}

export function StepForm({ definition, number, onRemoved }) {
  const { doc } = useContext(Editing);
  const step = definition.steps[number];
  const others = definition.steps.map(({ id }) => id).filter((id) => id !== step.id);
  const agents = (definition.agents ?? []).map(({ name }) => name);
  const path = ["steps", number];
  const options = { agent: agents, judge: agents };
  const fields = (names) => <Fields kind="Step" {...{ path, names, options }} of={step} />;
  const works = step.type !== "approval";
  const any = (names) => names.split(" ").some((name) => name in step);
  const fold = (title, names) => (
    <Fold title={title} open={any(names)}>
      {fields(names)}
    </Fold>
  );
  return (
    <>
      {fields(works ? "name id type agent prompt" : "name id type prompt")}
      <Dependencies {...{ step, number, others }} />
      {fold(
        "Conditions and checks",
        works
          ? "when expectedOutput assertOutput check retries continueOnError"
          : "when continueOnError",
      )}
      {works && fold("Model, time and folder", "model effort timeoutSec workDir")}
      {works && fold("Several at once", "forEach bestOf pick judge")}
      <Fold title="Loop" open={step.loop}>
        <Fields
          kind="Loop"
          path={[...path, "loop"]}
          of={step.loop}
          names="to max until"
          options={{ to: others }}
        />
        {step.loop && (
          <Button onClick={() => doc.edit([[[...path, "loop"], null]])}>Remove the loop</Button>
        )}
      </Fold>
      <div class="actions">
        <Button
          kind="quiet danger"
          disabled={!others.length}
          onClick={() => doc.reshape("remove-step", { number }).then(onRemoved)}
        >
          Remove the step
        </Button>
      </div>
    </>
  );
}

function Section({ title, section, entries = [], nameOf, children }) {
  const { doc } = useContext(Editing);
  const faulty = (n) => doc.checked.faults.some(({ path }) => path[0] === section && path[1] === n);
  const [known] = useState(entries.length);
  return (
    <section class="stack" aria-label={title}>
      <div class="row">
        <h2 class="grow">{title}</h2>
        <Button
          kind="quiet"
          icon="plus"
          onClick={() => doc.reshape("add-entry", { section, after: entries.at(-1)?.id })}
        >
          Add {section.slice(0, -1)}
        </Button>
      </div>
      {entries.map((entry, number) => (
        <Fold
          key={number}
          class="card"
          open={number >= known || (section === "steps" && known <= OPEN_UP_TO)}
          title={
            <>
              {nameOf(entry)} {faulty(number) && <span class="tag is-warning">Has faults</span>}
            </>
          }
        >
          {children(entry, number)}
          {section !== "steps" && (
            <div class="actions">
              <Button kind="quiet danger" onClick={() => doc.edit([[[section, number], null]])}>
                Remove the {section.slice(0, -1)}
              </Button>
            </div>
          )}
        </Fold>
      ))}
    </section>
  );
}

export const Form = ({ definition }) => (
  <div class="page">
    <div class="stack roomy">
      <section class="card stack">
        <Fields path={[]} of={definition} names="name description" />
        <Fields kind="Settings" path={["settings"]} of={definition.settings} names="maxCostUsd" />
      </section>
      <Section
        title="Inputs"
        section="inputs"
        entries={definition.inputs}
        nameOf={(i) => i.label ?? i.key}
      >
        {(of, n) => (
          <Fields
            kind="Input"
            path={["inputs", n]}
            of={of}
            names="key label description default required"
          />
        )}
      </Section>
      <Section title="Agents" section="agents" entries={definition.agents} nameOf={(a) => a.name}>
        {(of, n) => {
          const command = ["custom", "command", "acp"].includes(of.provider) ? " command" : "";
          const fields = (names) => <Fields kind="Agent" path={["agents", n]} {...{ of, names }} />;
          return (
            <>
              {fields(`name provider${command} role model effort permissions autoApprove`)}
              <Fold title="More">
                {fields("timeoutSec maxConcurrent workDir extraArgs env description")}
              </Fold>
            </>
          );
        }}
      </Section>
      <Section
        title="Steps"
        section="steps"
        entries={definition.steps}
        nameOf={(s) => s.name || s.id}
      >
        {(_, number) => <StepForm {...{ definition, number }} />}
      </Section>
    </div>
  </div>
);
