import { useState } from "preact/hooks";
import { Button, Dialog, Field } from "../../kit/parts.jsx";

export default function MergeOptions({ task, options, setOptions }) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  const { squash = false, message } = options;
  return (
    <>
      <Button
        aria-pressed={squash || !!message}
        label="Merge options"
        onClick={() => setOpen(true)}
      >
        {squash ? "Squash" : "Options"}
      </Button>
      {open && (
        <Dialog small title="Merge options" onClose={close}>
          <Field label="Commit message">
            <textarea
              class="input"
              rows="4"
              value={message ?? (squash ? task.title : `Merge: ${task.title}`)}
              onInput={({ target }) => setOptions({ ...options, message: target.value })}
            />
          </Field>
          <label class="row">
            <input
              type="checkbox"
              checked={squash}
              onChange={({ target }) => setOptions({ ...options, squash: target.checked })}
            />
            Squash into one commit
          </label>
          <div class="actions">
            <Button kind="primary" onClick={close}>
              Done
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}
