// Importing and starting a workflow. Both first show what it will run.
import { useState } from "preact/hooks";
import { Checkbox, FormDialog, Select, useCall } from "../kit/form.jsx";
import { useLink, useParam } from "../kit/mount.jsx";
import { Button, Dialog, Field, Loading, Problem } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";

const ORIGINS = { new: "New saved agent", kept: "Your saved agent", file: "From the file" };
// Such characters could hide or reorder a part of what is being agreed to.
const exact = (text) =>
  text.replace(/(?![\n\t])\p{C}/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

const Powers = ({ preview }) => (
  <>
    <div class="card rows">
      {preview.agents.map((agent) => (
        <div key={agent.name} class="lines power">
          <div class="row">
            <strong class="clip grow">{agent.name}</strong>
            <span class="tag">{ORIGINS[agent.origin]}</span>
          </div>
          <p class="muted small">It {agent.permissions}.</p>
          <pre>{exact([...agent.env, `$ ${agent.command}`].join("\n"))}</pre>
        </div>
      ))}
      {[
        ["Checks, run as you", preview.checks.map((check) => `$ ${check}`)],
        ["Working folders", preview.folders],
      ].map(
        ([title, lines]) =>
          lines.length > 0 && (
            <div key={title} class="lines power">
              <strong>{title}</strong>
              <pre>{exact(lines.join("\n"))}</pre>
            </div>
          ),
      )}
    </div>
    {preview.warnings.length > 0 && (
      <div class="callout" data-state="waiting">
        {preview.warnings.join("\n")}
      </div>
    )}
  </>
);

function ImportPreview({ text, onBack, onDone }) {
  const [keep, setKeep] = useState(true);
  const [call, error] = useCall();
  const asked = { text, keep_agents: keep };
  const { data: preview, error: unreadable } = useQuery("workflow.preview", {
    ...asked,
    importing: true,
  });
  return (
    <>
      {preview && <p>“{preview.name}” will be saved with these agents. Nothing runs yet.</p>}
      {preview ? <Powers preview={preview} /> : !unreadable && <Loading />}
      {(!keep || preview?.agents.some(({ origin }) => origin === "kept")) && (
        <Checkbox checked={keep} onChange={setKeep}>
          Use my saved agents where the names match
        </Checkbox>
      )}
      <Problem error={error ?? unreadable} />
      <div class="actions">
        <Button onClick={onBack}>Back</Button>
        <Button
          kind="primary"
          disabled={!preview}
          onClick={() =>
            call("workflow.add", { ...asked, agree: preview.digest }).then(
              (added) => added && onDone(added),
            )
          }
        >
          Agree and import
        </Button>
      </div>
    </>
  );
}

export function ImportDialog({ given, onClose, onDone }) {
  const [text, setText] = useState(given ?? "");
  const [previewing, setPreviewing] = useState(Boolean(given));
  const load = async ({ target }) => {
    if (!target.files[0]) return;
    // More than the engine's limit, so that it is the one to refuse.
    setText(await target.files[0].slice(0, 2_100_000).text());
    setPreviewing(true);
  };
  return (
    <Dialog title="Import a workflow" onClose={onClose}>
      {previewing ? (
        <ImportPreview
          text={text}
          onDone={onDone}
          onBack={given ? onClose : () => setPreviewing(false)}
        />
      ) : (
        <>
          <Field label="A YAML or JSON file">
            <input type="file" accept=".yaml,.yml,.json" onChange={load} />
          </Field>
          <Field label="Or its text">
            <textarea
              class="input pasted"
              rows="10"
              value={text}
              onInput={({ target }) => setText(target.value)}
            />
          </Field>
          <div class="actions">
            <Button kind="quiet" onClick={onClose}>
              Cancel
            </Button>
            <Button kind="primary" disabled={!text.trim()} onClick={() => setPreviewing(true)}>
              Preview
            </Button>
          </div>
        </>
      )}
    </Dialog>
  );
}

export const Inputs = ({ inputs = [], values, onChange }) =>
  inputs.map(({ key, label, description, required, default: usual }) => (
    <Field key={key} label={`${label ?? key}${required ? "" : " (optional)"}`}>
      <textarea
        class="input"
        placeholder={description}
        value={values[key] ?? usual ?? ""}
        onInput={({ target }) => onChange({ ...values, [key]: target.value })}
      />
    </Field>
  ));

export function WorkspaceChoice({ value, onChange }) {
  const { data: workspaces = [] } = useQuery("workspace.list");
  return (
    <Field label="Workspace">
      <Select
        options={[
          ...workspaces.map(({ name }) => name),
          ["", "None, or the one that an input names"],
        ]}
        value={value ?? ""}
        onChange={({ target }) => onChange(target.value)}
      />
    </Field>
  );
}

/** `source` is {workflow} for a listed one, or {text} for unsaved changes. */
export function RunDialog({ source, definition, usual, onClose }) {
  const link = useLink();
  const current = useParam("workspace");
  const namesOwn = [...definition.steps, ...(definition.agents ?? [])].some((one) =>
    /^[/~{]/.test(one.workDir),
  );
  const [workspace, setWorkspace] = useState(usual ?? (namesOwn ? "" : current));
  const [inputs, setInputs] = useState({});
  const { data: preview, error: unreadable } = useQuery("workflow.preview", source);
  const start = () =>
    link
      .call("workflow.run", { ...source, inputs, workspace, agree: preview.digest })
      .then((run) => {
        link.navigate({ screen: "runs", run: run.id, step: null });
      });
  return (
    <FormDialog
      title={`Run “${definition.name}”`}
      verb={preview && !preview.agreed ? "Agree and start" : "Start"}
      disabled={!preview}
      problem={unreadable}
      onSubmit={start}
      onClose={onClose}
    >
      <Inputs inputs={definition.inputs} values={inputs} onChange={setInputs} />
      <WorkspaceChoice value={workspace} onChange={setWorkspace} />
      {preview && (
        <details open={!preview.agreed}>
          <summary>What it runs</summary>
          <div class="stack">
            <Powers preview={preview} />
          </div>
        </details>
      )}
    </FormDialog>
  );
}
