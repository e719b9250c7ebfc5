import { useState } from "preact/hooks";
import { useDraft } from "../kit/draft.js";
import { FormDialog } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Field } from "../kit/parts.jsx";

export function InstructionsEditor({ file, close }) {
  const link = useLink();
  const [name, setName] = useState(file.name);
  const [draft, setDraft] = useDraft(`instructions.${file.name}`);
  const [text, setText] = useState(draft || file.text);

  const leave = () => {
    setDraft("");
    close();
  };
  const replaces = name === file.name ? file.text : "";
  const save = () =>
    link.call("instructions.save", { name, text, replaces }).then(() => setDraft(""));
  return (
    <FormDialog
      title={file.name ? `Edit ${file.name}` : "New instructions"}
      verb="Save"
      disabled={!name.trim()}
      onSubmit={save}
      onCancel={leave}
      onClose={close}
    >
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
    </FormDialog>
  );
}
