import { useState } from "preact/hooks";
import { Segments } from "../kit/form.jsx";
import { usePhone, useRemembered } from "../kit/hooks.js";
import { useLink } from "../kit/mount.jsx";
import { Button, ConfirmButton, Empty, Loading, plural } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";
import { download } from "../kit/transfer.js";
import { Canvas } from "./canvas.jsx";
import { Code } from "./code.jsx";
import { ImportDialog, RunDialog } from "./dialogs.jsx";
import { useDocument } from "./document.js";
import { Editing } from "./fields.jsx";
import { Form } from "./form.jsx";
import { TriggersDialog } from "./triggers.jsx";

const VIEWS = ["Graph", "Form", "YAML"];
const FAULTS_SHOWN = 100;
const SOURCES = { template: "A template", repository: "A file in the repository" };
const NEW = {
  id: "+",
  name: "New workflow",
  source: "new",
  kept_agents: [],
  text: `name: My workflow

agents:
  - name: Claude
    provider: claude-code
    permissions: edits

steps:
  - id: first
    name: First step
    agent: Claude
    prompt: Say what to do.
`,
};

const Faults = ({ faults, onOpen }) =>
  faults.length > 0 && (
    <ul class="faults" aria-label="Faults">
      {faults.slice(0, FAULTS_SHOWN).map((fault) => (
        <li key={`${fault.line} ${fault.column} ${fault.message}`}>
          <button type="button" onClick={() => onOpen(fault)}>
            <span class={`numbers is-${fault.severity}`}>
              {fault.line}:{fault.column}
            </span>
            <span>
              {fault.message} <span class="muted">{fault.suggestion}</span>
            </span>
          </button>
        </li>
      ))}
    </ul>
  );

const fileName = (id, text) =>
  `${id
    .split(":")
    .at(-1)
    .replace(/\.\w+$/, "")}.${text[0] === "{" ? "json" : "yaml"}`;

function Actions({ saved, doc, open, go }) {
  const link = useLink();
  const workflow = saved.id;
  const [own, isNew] = [saved.source === "saved", saved.source === "new"];
  const save = async () => {
    const over = own ? { workflow, revision: doc.revision } : {};
    const stored = await link.attempt("workflow.save", { text: await doc.settled(), ...over });
    if (stored) open("saved", stored);
  };
  const remove = async () => {
    if (!(await link.attempt("workflow.delete", { workflow }))) return;
    doc.discard();
    go({ workflow: null });
  };
  const share = async () => {
    const text = await link.attempt("workflow.export", { workflow });
    if (text) download(fileName(workflow, text), text);
  };
  const valid = doc.checked?.valid;
  const unsaved = isNew || (own && doc.changed);
  return (
    <>
      {doc.changed ? (
        <ConfirmButton question="Discard your changes?" onConfirm={async () => doc.discard()}>
          Discard changes
        </ConfirmButton>
      ) : (
        <>
          {own && (
            <ConfirmButton
              question="Delete this workflow?"
              detail="Its webhook and schedule go too. Its runs and agents stay."
              onConfirm={remove}
            >
              Delete
            </ConfirmButton>
          )}
          {!isNew && (
            <Button kind="quiet" onClick={share}>
              Export
            </Button>
          )}
          {own && <Button onClick={() => open("triggers")}>Triggers</Button>}
        </>
      )}
      {!own && !isNew && (
        <Button disabled={!valid} onClick={() => open("import")}>
          Save a copy
        </Button>
      )}
      <Button kind={unsaved ? "" : "primary"} disabled={!valid} onClick={() => open("run")}>
        Run
      </Button>
      {unsaved && (
        <Button kind="primary" disabled={!valid} onClick={save}>
          Save
        </Button>
      )}
    </>
  );
}

function Open({ saved, schema, go, onSaved }) {
  const doc = useDocument(saved);
  const phone = usePhone();
  const [view, setView] = useRemembered("workflow.view", phone ? "Form" : "Graph", (v) =>
    VIEWS.includes(v),
  );
  const [dialog, setDialog] = useState();
  const [reveal, setReveal] = useState();
  const { checked } = doc;
  if (!checked) return <Loading />;
  const { definition, faults } = checked;
  const errors = faults.filter(({ severity }) => severity === "error").length;
  const close = () => setDialog();
  const stored = (entry) => {
    doc.discard();
    onSaved(entry);
  };
  const open = (name, entry) => (entry ? stored(entry) : doc.settled().then(() => setDialog(name)));
  const facts = [
    SOURCES[saved.source],
    doc.changed && "Not saved",
    errors ? plural(errors, "error") : plural(definition.steps.length, "step"),
    saved.kept_agents.length > 0 &&
      `Uses your saved ${saved.kept_agents.join(", ")} until you edit them here`,
  ].filter(Boolean);
  const asFile = doc.changed || saved.source === "new";
  return (
    <Editing.Provider value={{ doc, schema }}>
      <div class="screen">
        <header>
          <div class="row wrap">
            <div class="row heading">
              <Button
                kind="quiet"
                icon="back"
                label="All workflows"
                onClick={() => go({ workflow: null })}
              />
              <h1 class="clip">{definition?.name || saved.name}</h1>
            </div>
            <Actions {...{ saved, doc, open, go }} />
          </div>
          <div class="row wrap">
            <p class="clip heading muted small" title={facts.join("\n")}>
              {facts.join(" · ")}
            </p>
            <Segments label="View" options={VIEWS} value={view} onChange={setView} />
          </div>
        </header>
        {view === "Graph" && definition ? (
          <Canvas definition={definition} />
        ) : (
          <div class="split">
            <div class="main">
              {view === "Form" && definition ? (
                <Form definition={definition} />
              ) : (
                <Code
                  isYaml
                  label="YAML"
                  value={doc.text.replace(/^\ufeff|\r(?=\n)/g, "")}
                  names={[...checked.names, "item", "index"]}
                  faults={checked.text === doc.text ? faults : null}
                  reveal={reveal}
                  onChange={(text) => {
                    setView("YAML");
                    doc.setText(text);
                  }}
                />
              )}
            </div>
          </div>
        )}
        <Faults
          faults={faults}
          onOpen={(fault) => {
            setView("YAML");
            setReveal({ ...fault });
          }}
        />
        {dialog === "run" && (
          <RunDialog
            source={asFile ? { text: doc.text } : { workflow: saved.id }}
            definition={definition}
            usual={saved.workspace}
            onClose={close}
          />
        )}
        {dialog === "import" && <ImportDialog given={doc.text} onClose={close} onDone={stored} />}
        {dialog === "triggers" && (
          <TriggersDialog saved={saved} definition={definition ?? {}} onClose={close} />
        )}
      </div>
    </Editing.Provider>
  );
}

function Stored({ id, schema, go }) {
  const { data, error } = useQuery("workflow.show", { workflow: id }, "workflows");
  // What a save returns is shown at once, until the query has caught up.
  const [fresh, setFresh] = useState();
  const onSaved = (entry) =>
    entry.id === id ? setFresh({ entry, over: data }) : go({ workflow: entry.id });
  if (error) {
    return (
      <Empty title="This workflow cannot be shown" text={error.cause}>
        <Button onClick={() => go({ workflow: null })}>All workflows</Button>
      </Empty>
    );
  }
  const saved = fresh && fresh.over === data ? fresh.entry : data;
  return saved ? <Open {...{ saved, schema, go, onSaved }} /> : <Loading />;
}

export default function Editor({ id, go }) {
  const { data: schema } = useQuery("workflow.schema");
  if (!schema) return <Loading />;
  if (id !== NEW.id) return <Stored key={id} {...{ id, schema, go }} />;
  return <Open saved={NEW} {...{ schema, go }} onSaved={(entry) => go({ workflow: entry.id })} />;
}
