import { useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { Button, Dialog, Field, Problem, useDraft } from "../kit/parts.jsx";

export function InstructionsEditor({ file, close }) {
  const link = useLink();
  const [name, setName] = useState(file.name);
  const [draft, setDraft] = useDraft(`instructions.${file.name}`);
  const [text, setText] = useState(draft || file.text);
  const [error, setError] = useState();
  const leave = () => {
    setDraft("");
    close();
  };
  const replaces = name === file.name ? file.text : "";
  const save = () => link.call("instructions.save", { name, text, replaces }).then(leave, setError);
  return (
    <Dialog title={file.name ? `Edit ${file.name}` : "New instructions"} onClose={close}>
      <Field label="Name">
        <input class="input" value={name} onInput={({ target }) => setName(target.value)} />
      </Field>
      <Field label="Instructions, in Markdown">
        <textarea
          class="input code markdown"
          value={text}
          onInput={({ target }) => {
            setText(target.value);
            setDraft(target.value);
          }}
        />
      </Field>
      <Problem error={error} />
      <div class="actions">
        <Button kind="quiet" onClick={leave}>
          Cancel
        </Button>
        <Button kind="primary" disabled={!name.trim()} onClick={save}>
          Save
        </Button>
      </div>
    </Dialog>
  );
}
