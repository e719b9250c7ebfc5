import { Attachments } from "./attachments.jsx";

/** The prompt with its attachments. `submits(event)` tells which Enter calls `onSubmit`. */
export const Prompt = ({ kind = "", value, onInput, submits, onSubmit, files, children }) => (
  <div class="stack with-files" {...files.handlers}>
    <textarea
      class={`input grows prompt ${kind}`}
      aria-label="Prompt"
      placeholder="What should the agent do?"
      autofocus
      value={value}
      onInput={({ target }) => onInput(target.value)}
      onKeyDown={(event) => {
        if (event.key !== "Enter" || event.isComposing || !submits(event)) return;
        event.preventDefault();
        if (!event.repeat && !files.busy) onSubmit();
      }}
    />
    <Attachments files={files}>{children}</Attachments>
  </div>
);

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
