// One prompt on one agent. It starts at Enter, and the page stays where it was.
import { useRef, useState } from "preact/hooks";
import { useDraft } from "../kit/draft.js";
import { useLink } from "../kit/mount.jsx";
import { Button, Problem } from "../kit/parts.jsx";
import { useAttachments } from "./attachments.jsx";
import {
  AgentField,
  CommandField,
  keyOf,
  picked,
  useChoice,
  usePreview,
  Warnings,
} from "./choice.jsx";
import { once, Prompt } from "./prompt.jsx";

export function QuickForm({ form: { workspace, runtimes, agents }, close }) {
  const link = useLink();
  const [prompt, setPrompt] = useDraft(`prompt.${workspace.name}`);
  const [last, setLast] = useDraft(`agent.${workspace.name}`);
  const [error, setError] = useState();
  const files = useAttachments(`prompt.${workspace.name}`);
  const remembered = picked(last, agents);
  const known = runtimes.some(({ name }) => name === remembered.runtime);
  const choice = useChoice(known ? remembered : { runtime: workspace.runtime }, runtimes);
  const { agent } = choice.values;
  const { runtime, command } = choice.fields;
  const fields = { workspace: workspace.name, ...(agent ? { agent } : { runtime, command }) };
  const preview = usePreview(fields);
  const start = once(useRef(), () =>
    link.call("task.add", { ...fields, prompt, attach: files.ids, start: true }).then(() => {
      setPrompt("");
      files.clear();
      setLast(keyOf(choice.values));
      close();
    }, setError),
  );
  return (
    <>
      <Prompt
        workspace={workspace.name}
        kind="quick"
        value={prompt}
        onInput={setPrompt}
        submits={(event) => !event.shiftKey}
        onSubmit={start}
        files={files}
      />
      <AgentField {...{ choice, runtimes, agents }} />
      <CommandField choice={choice} />
      <Warnings {...{ choice, preview }} />
      <Problem error={error} />
      <div class="actions">
        <span class="hint grow">Enter starts it in {workspace.name}.</span>
        <Button kind="quiet" onClick={() => link.navigate({ form: null })}>
          All options
        </Button>
        <Button kind="primary" disabled={files.busy} onClick={start}>
          Start task
        </Button>
      </div>
    </>
  );
}
