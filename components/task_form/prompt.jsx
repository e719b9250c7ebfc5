import { useRef } from "preact/hooks";
import { useCompletion } from "../kit/completion.js";
import { Attachments } from "./attachments.jsx";

/** The prompt with its attachments. `submits(event)` tells which Enter calls `onSubmit`. */
export function Prompt({
  workspace,
  kind = "",
  value,
  onInput,
  submits,
  onSubmit,
  files,
  children,
}) {
  const box = useRef();
  const completion = useCompletion({ workspace }, box, value, onInput);
  return (
    <div class="stack with-files" data-workspace={workspace} {...files.handlers}>
      <textarea
        class={`input grows prompt ${kind}`}
        aria-label="Prompt"
        placeholder="What should the agent do? @ names a file."
        autofocus
        value={value}
        ref={box}
        {...completion.field}
        onInput={({ target }) => {
          onInput(target.value);
          completion.track();
        }}
        onKeyDown={(event) => {
          if (completion.onKeyDown(event)) return;
          if (event.key !== "Enter" || event.isComposing || !submits(event)) return;
          event.preventDefault();
          if (!event.repeat && !files.busy) onSubmit();
        }}
      />
      {completion.list}
      <Attachments files={files}>{children}</Attachments>
    </div>
  );
}

/** Wraps `work` so that a second call does nothing while the first is under way. */
export const once =
  (underWay, work) =>
  async (...args) => {
    if (underWay.current) return;
    underWay.current = true;
    await work(...args).finally(() => {
      underWay.current = false;
    });
  };
