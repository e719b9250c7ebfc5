import { useState } from "preact/hooks";
import { AgentInput } from "../kit/agent_input.jsx";
import { useDraft } from "../kit/draft.js";
import { FormDialog } from "../kit/form.jsx";
import { useLink, useParam, usePushed } from "../kit/mount.jsx";
import { Button, Counts, Empty, Failed, Field, Loading, plural } from "../kit/parts.jsx";

export { default as css } from "./view.css";

const nameOf = (turn) => (turn ? `turn ${turn}` : "the start");

function Fork({ task, turn, close }) {
  const link = useLink();
  const [prompt, setPrompt] = useDraft(`fork.${task.id}`);
  const [agent, setAgent] = useState("");

  const start = () =>
    link.call("task.fork", { id: task.id, prompt, turn, agent }).then(({ id }) => {
      setPrompt("");
      link.navigate({ task: id, view: "console" });
    });
  return (
    <FormDialog
      title={`Fork from ${nameOf(turn)}`}
      verb="Start the fork"
      onSubmit={start}
      onClose={close}
    >
      <p class="muted">A new task starts with those files. This one stays as it is.</p>
      <textarea
        class="input"
        rows="5"
        aria-label="Prompt"
        placeholder="What should the new agent do?"
        autofocus
        value={prompt}
        onInput={({ target }) => setPrompt(target.value)}
      />
      <Field label="Agent">
        <AgentInput
          placeholder={`The same (${task.agent ?? task.runtime})`}
          onInput={({ target }) => setAgent(target.value)}
        />
      </Field>
    </FormDialog>
  );
}

function Turn({ task, checkpoint: { turn, files, paths, added, removed, current }, now, fork }) {
  const link = useLink();
  const name = turn ? `Turn ${turn}` : "Start";
  return (
    <li aria-label={name} aria-current={now}>
      <div class="row grow">
        <h3 class="numbers">{name}</h3>
        {turn > 0 && (
          <span class="muted clip">
            {paths.join(", ") || "No changes"}
            {files > paths.length && ` and ${plural(files - paths.length, "more file")}`}
          </span>
        )}
        {files > 0 && <Counts added={added} removed={removed} />}
        {now && <span class="tag">Now</span>}
      </div>
      <div class="row">
        {files > 0 && (
          <Button kind="quiet" onClick={() => link.navigate({ task: task.id, view: "diff", turn })}>
            Changes
          </Button>
        )}
        <Button kind="quiet" onClick={() => fork(turn)}>
          Fork
        </Button>
        <Button
          disabled={current || !task.verbs.includes("rewind")}
          onClick={() => link.attempt("task.rewind", { id: task.id, turn })}
        >
          Rewind
        </Button>
      </div>
    </li>
  );
}

export default function Checkpoints() {
  const link = useLink();
  const taskId = useParam("task_id");
  const { turns, failed } = usePushed();
  const [forking, setForking] = useState(null);
  if (failed) return <Failed error={failed} />;
  if (!turns || turns[0].id !== taskId) return <Loading />;
  const [task, { checkpoints, rewound_to }] = turns;
  if (!checkpoints.length) {
    return <Empty title="Not started" text="The files are kept here after every turn." />;
  }
  const paused = task.verbs.includes("rewind");
  // Turns that changed nothing have the same files as the one before.
  const same = checkpoints.filter(({ current }) => current);
  const now = same.find(({ turn }) => turn === rewound_to) ?? same.at(-1);
  return (
    <div class="turns">
      <div class="stack">
        {rewound_to !== null && paused && (
          <div class="card row" role="status">
            <span class="grow">Rewound to {nameOf(rewound_to)}. What it replaced is kept.</span>
            <Button onClick={() => link.attempt("task.undo-rewind", { id: task.id })}>Undo</Button>
          </div>
        )}
        <ol>
          {checkpoints.toReversed().map((checkpoint) => (
            <Turn
              key={checkpoint.turn}
              task={task}
              checkpoint={checkpoint}
              now={checkpoint === now}
              fork={setForking}
            />
          ))}
        </ol>
        <p class="muted">
          {paused
            ? "A rewind puts back the files and the branch, and can be undone. The agent is told with your next message."
            : "Only a paused task can be rewound. Any turn can be forked."}
        </p>
      </div>
      {forking !== null && <Fork task={task} turn={forking} close={() => setForking(null)} />}
    </div>
  );
}
