import { useRef, useState } from "preact/hooks";
import { FormDialog } from "../kit/form.jsx";
import { useLink, usePushed } from "../kit/mount.jsx";
import {
  Button,
  ConfirmButton,
  Dialog,
  Empty,
  Field,
  PageHead,
  Pending,
  plural,
  StateLabel,
} from "../kit/parts.jsx";
import { ago } from "../kit/time.js";

export { default as css } from "./view.css";

// The state of a task whose colour each shares, and its label.
const STATES = {
  new: ["todo", "Not connected yet"],
  online: ["merged", "Online"],
  draining: ["waiting", "Draining"],
  unreachable: ["interrupted", "Unreachable"],
};
const TASKS_SHOWN = 8;
const DIGITS = { maximumSignificantDigits: 3 };

const State = ({ runner }) => (
  <StateLabel state={STATES[runner.state][0]}>{STATES[runner.state][1]}</StateLabel>
);

const Fact = ({ name, children }) => (
  <div>
    <dt>{name}</dt>
    <dd>{children}</dd>
  </div>
);

function Facts({ runner }) {
  const there = runner.state !== "unreachable";
  return (
    <dl class="machine">
      <Fact name="Agents">
        {runner.busy} of {runner.slots}
      </Fact>
      {there ? (
        <Fact name="Load">
          {runner.load.toFixed(1)} on {plural(runner.cpus, "core")}
        </Fact>
      ) : (
        <Fact name="Last heard">{ago(runner.seen_at)}</Fact>
      )}
      <Fact name="Disk">{runner.free_gb.toLocaleString([], DIGITS)} GB free</Fact>
      <Fact name="Runtimes">{runner.runtimes.join(", ")}</Fact>
    </dl>
  );
}

function Tasks({ ids, tasks }) {
  const link = useLink();
  const known = ids.filter((id) => tasks[id]);
  return (
    known.length > 0 && (
      <div class="held">
        {known.slice(-TASKS_SHOWN).map((id) => (
          <button type="button" class="row" key={id} onClick={() => link.navigate({ task: id })}>
            <span class="clip grow">{tasks[id][0]}</span>
            <StateLabel state={tasks[id][1]} />
          </button>
        ))}
        {known.length > TASKS_SHOWN && <p class="muted">and {known.length - TASKS_SHOWN} more</p>}
      </div>
    )
  );
}

function Machine({ runner, tasks }) {
  const link = useLink();
  const { name, state } = runner;
  const undo = state === "draining";
  return (
    <section class="card stack" aria-label={name}>
      <div class="row wrap">
        <div class="row wrap grow">
          <h2>{name}</h2>
          <State runner={runner} />
        </div>
        {(undo || state === "online") && (
          <Button kind="quiet" onClick={() => link.attempt("runner.drain", { name, undo })}>
            {undo ? "Take tasks again" : "Drain"}
          </Button>
        )}
        <ConfirmButton
          question={`Revoke ${name}?`}
          detail="Its token stops working at once, and its agents are interrupted. Its tasks keep the work that has reached the server."
          onConfirm={() => link.attempt("runner.revoke", { name })}
        >
          Revoke
        </ConfirmButton>
      </div>
      {state === "new" ? (
        <p class="muted">Paste its line there. If that is lost, revoke it and add it again.</p>
      ) : (
        <>
          <div class="row wrap">
            <span class="muted clip">{runner.host}</span>
            {runner.labels.map((label) => (
              <span class="tag" key={label}>
                {label}
              </span>
            ))}
          </div>
          <Facts runner={runner} />
          <label class="row muted">
            <input
              type="checkbox"
              checked={runner.trusted}
              onChange={() => link.attempt("runner.trust", { name, undo: runner.trusted })}
            />
            Trusted: its work may run on the server, and merge by a rule, before you review it
          </label>
        </>
      )}
      {runner.problems.map((text) => (
        <div class="callout" data-state="waiting" role="note" key={text}>
          {text}
        </div>
      ))}
      <Tasks ids={runner.tasks} tasks={tasks} />
    </section>
  );
}

function Line({ added, runner, close }) {
  const line = useRef();
  const [copied, setCopied] = useState(false);
  const copy = () => {
    // Not the clipboard's own interface, which a page on plain HTTP does not have.
    line.current.select();
    setCopied(document.execCommand("copy"));
  };
  return (
    <Dialog title={`Start ${added.name}`} onClose={close}>
      <Field label="Install this version of iwf there, and paste this line">
        <textarea ref={line} class="input code line" rows={4} readOnly value={added.command} />
      </Field>
      <p class="muted">
        The token is not shown again. For a service, put <code>install</code> in place of{" "}
        <code>start</code>.
      </p>
      {added.note && runner?.state === "new" && (
        <div class="callout" data-state="waiting" role="note">
          {added.note}
        </div>
      )}
      <div class="actions">
        <span class="grow" role="status">
          {runner && <State runner={runner} />}
        </span>
        <Button onClick={copy}>{copied ? "Copied" : "Copy"}</Button>
        <Button kind="primary" onClick={close}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}

export default function Runners() {
  const link = useLink();
  const { page, failed } = usePushed();
  const [naming, setNaming] = useState(false);
  const [added, setAdded] = useState();
  if (!page) return <Pending error={failed} />;
  const add = ({ name }) => link.call("runner.add", { name: name.trim() }).then(setAdded);
  return (
    <div class="page">
      <PageHead title="Runners" about="Other machines that run tasks from this board.">
        <Button kind="primary" icon="plus" onClick={() => setNaming(true)}>
          Add runner
        </Button>
      </PageHead>
      <div class="stack">
        {page.runners.map((runner) => (
          <Machine key={runner.name} runner={runner} tasks={page.tasks} />
        ))}
        {page.runners.length === 0 && (
          <div class="card">
            <Empty
              title="Every task runs on this computer"
              text="Add a workstation, a Mac or a cloud machine with one line. Its tasks have the same console, diff and review."
            />
          </div>
        )}
      </div>
      {naming && (
        <FormDialog
          small
          title="Add runner"
          verb="Add"
          onSubmit={add}
          onClose={() => setNaming(false)}
        >
          <Field label="Name">
            <input class="input" name="name" placeholder="gpu-box" autocapitalize="off" required />
          </Field>
        </FormDialog>
      )}
      {added && (
        <Line
          added={added}
          runner={page.runners.find(({ name }) => name === added.name)}
          close={() => setAdded()}
        />
      )}
    </div>
  );
}
