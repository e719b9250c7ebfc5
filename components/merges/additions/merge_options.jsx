import { useState } from "preact/hooks";
import { Checkbox } from "../../kit/form.jsx";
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
          <Checkbox checked={squash} onChange={(on) => setOptions({ ...options, squash: on })}>
            Squash into one commit
          </Checkbox>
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
