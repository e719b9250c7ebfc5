import { Checkbox, FormDialog, useForm } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Field } from "../kit/parts.jsx";

export function Stores({ settings, onClose }) {
  const link = useLink();
  const { values, set, bind } = useForm(settings);
  const text = (label, name, placeholder, type = "text") => (
    <Field label={label}>
      <input
        class="input"
        type={type}
        autoComplete="off"
        placeholder={placeholder}
        {...bind(name)}
      />
    </Field>
  );
  const save = () =>
    link.call("memory.set", {
      ...values,
      qdrant_key: values.qdrant_key || null,
      neo4j_password: values.neo4j_password || null,
    });
  return (
    <FormDialog title="Set up the memory" verb="Save" onSubmit={save} onClose={onClose}>
      <Checkbox checked={values.offer_findings} onChange={(on) => set({ offer_findings: on })}>
        Tell planners and reviewers of past findings on the same files
      </Checkbox>
      {settings.only.length > 0 && (
        <Checkbox
          checked={values.only.length > 0}
          onChange={(on) => set({ only: on ? settings.only : [] })}
        >
          The stores below get only the history of {settings.only.join(", ")}
        </Checkbox>
      )}
      <div>
        <h3>Search by meaning</h3>
        <p class="hint">Needs the qdrant extra. Type “local” to do without a server.</p>
      </div>
      <div class="fields">
        {text("Qdrant URL", "qdrant_url", "Off")}
        {text("API key", "qdrant_key", "Unchanged", "password")}
        {text("Ollama model", "ollama_model", "None: the built-in one")}
        {text("Ollama URL", "ollama_url", "http://localhost:11434")}
      </div>
      <div>
        <h3>Graph queries</h3>
        <p class="hint">Needs the neo4j extra, and a server such as bolt://localhost:7687.</p>
      </div>
      <div class="fields narrow">
        {text("Neo4j URI", "neo4j_uri", "Off")}
        {text("User", "neo4j_user", "neo4j")}
        {text("Password", "neo4j_password", "Unchanged", "password")}
      </div>
    </FormDialog>
  );
}
