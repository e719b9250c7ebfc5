import { useState } from "preact/hooks";
import { FormDialog, Segments } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button, ConfirmButton, Empty, Loading, PageHead, Problem } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";
import { download } from "../kit/transfer.js";
import { NameDialog, RoleDialog } from "./dialogs.jsx";
import { pickFile, useFile } from "./files.js";
import { Routes } from "./routes.jsx";
import css from "./view.css";

export { css };

const ORCHESTRATOR = { name: "orchestrator", description: "The main agent" };

function nameInExport(text) {
  try {
    return JSON.parse(text).name;
  } catch {
    return ""; // the engine says what is wrong with it
  }
}

function Profiles({ file, roles, attempt, askName, chosen, choose }) {
  const link = useLink();
  const { profiles, active } = file.data;
  const names = Object.keys(profiles);
  const name = [chosen, active, names[0]].find((one) => names.includes(one));
  const importFile = () =>
    pickFile((text) =>
      askName("Import profile", "Import", nameInExport(text), "profile.import", { text }),
    );
  const adding = (
    <div class="row">
      <Button icon="plus" onClick={() => askName("New profile", "Create", "", "profile.add")}>
        New profile
      </Button>
      <Button onClick={importFile}>Import</Button>
    </div>
  );
  if (!name) {
    return (
      <Empty
        title="No profiles yet"
        text="A profile names a model and an effort for each role. Each Gentle Shell task can use its own."
      >
        {adding}
      </Empty>
    );
  }
  const act = (operation, fields) => attempt(file.change(operation, { name, ...fields }));
  const save = (text) => download(`${name}.profile.json`, text);
  return (
    <>
      <div class="row wrap">
        {names.map((one) => (
          <Button key={one} aria-pressed={one === name} onClick={() => choose(one)}>
            <span class="clip">{one}</span>
            {one === active && <span class="tag active">Active</span>}
          </Button>
        ))}
        <span class="grow" />
        {adding}
      </div>
      <section class="card stack" aria-label={`Profile ${name}`}>
        <div class="row wrap">
          <h2 class="title">{name}</h2>
          <div class="row wrap verbs">
            <ConfirmButton
              question={`Activate ${name}?`}
              detail="Its routes replace the global routing, for all of Gentle AI on this machine."
              onConfirm={() => act("profile.activate")}
            >
              Activate
            </ConfirmButton>
            <Button
              kind="quiet"
              onClick={() =>
                askName(`Duplicate ${name}`, "Duplicate", `${name}-copy`, "profile.add", {
                  copy: name,
                })
              }
            >
              Duplicate
            </Button>
            <Button
              kind="quiet"
              onClick={() =>
                askName(`Rename ${name}`, "Rename", name, "profile.rename", { name }, "to")
              }
            >
              Rename
            </Button>
            <Button
              kind="quiet"
              onClick={() => attempt(link.call("profile.export", { name }).then(save))}
            >
              Export
            </Button>
            <ConfirmButton
              question={`Delete ${name}?`}
              detail="It is removed from Gentle AI's own file. Export it first to keep a copy."
              onConfirm={() => act("profile.delete")}
            >
              Delete
            </ConfirmButton>
          </div>
        </div>
        <Routes
          key={name}
          roles={[ORCHESTRATOR, ...roles]}
          routes={profiles[name]}
          onSave={(route) => act("profile.route", route)}
        />
      </section>
    </>
  );
}

function Models({ file, roles, attempt, askName }) {
  const link = useLink();
  const [imported, setImported] = useState();
  const close = () => setImported();
  const save = (text) => download("models.export.json", text);
  return (
    <section class="card stack" aria-label="Global routing">
      <div class="row wrap">
        <h2 class="title">Global routing</h2>
        <div class="row wrap verbs">
          <Button
            kind="quiet"
            onClick={() =>
              askName("Save as profile", "Save", "", "profile.add", { from_routing: true })
            }
          >
            Save as profile
          </Button>
          <Button kind="quiet" onClick={() => pickFile(setImported)}>
            Import
          </Button>
          <Button kind="quiet" onClick={() => attempt(link.call("routing.export", {}).then(save))}>
            Export
          </Button>
        </div>
      </div>
      <p class="muted">What Gentle AI uses where no profile is chosen.</p>
      <Routes
        roles={roles}
        routes={file.data.routes}
        onSave={(route) => attempt(file.change("routing.set", route))}
      />
      {imported !== undefined && (
        <FormDialog
          small
          title="Replace the global routing?"
          verb="Replace"
          onSubmit={() => file.change("routing.import", { text: imported })}
          onClose={close}
        >
          <p class="muted">Save it as a profile first to keep a copy.</p>
        </FormDialog>
      )}
    </section>
  );
}

const TABS = { Profiles, Models };

export default function Gentle() {
  const link = useLink();
  const files = { Profiles: useFile("profile.list"), Models: useFile("routing.show") };
  const roles = useFile("routing.roles");
  const { data: models = [] } = useQuery("runtime.models", { runtime: "gentle-shell" });
  const [tab, setTab] = useState("Profiles");
  const [chosen, choose] = useState();
  const [error, setError] = useState();
  const [dialog, setDialog] = useState();
  const close = () => setDialog();
  const attempt = (work) => work.then(() => setError(), setError);
  const open = (next) => {
    setTab(next);
    setError();
    files[next].reload();
  };
  const askName = (title, verb, name, operation, fields, field = "name") => {
    const onName = async (typed) => {
      await files.Profiles.change(operation, { ...fields, [field]: typed });
      choose(typed);
      setTab("Profiles");
    };
    setDialog(<NameDialog {...{ title, verb, name, onName }} onClose={close} />);
  };
  const addRole = (fields) => link.call("routing.add_role", fields).then(roles.reload);
  const [file, Tab] = [files[tab], TABS[tab]];
  const broken = file.error ?? roles.error;
  return (
    <div class="page">
      <PageHead title="Gentle AI" about="The model and effort of each of its roles.">
        <Button
          icon="plus"
          onClick={() => setDialog(<RoleDialog onRole={addRole} onClose={close} />)}
        >
          New role
        </Button>
      </PageHead>
      <div class="stack">
        <Segments label="View" options={Object.keys(TABS)} value={tab} onChange={open} />
        <div class="notice" hidden={!(broken ?? error)}>
          <Problem error={broken ?? error} />
        </div>
        {broken && (
          <div>
            <Button onClick={() => Promise.all([file.reload(), roles.reload()])}>
              Read it again
            </Button>
          </div>
        )}
        {file.data && roles.data ? (
          <>
            <Tab roles={roles.data} {...{ file, attempt, askName, chosen, choose }} />
            <p class="muted where">
              Changes are saved at once in <code>{file.data.file}</code>
            </p>
          </>
        ) : (
          !broken && <Loading />
        )}
      </div>
      <datalist id="gentle-models">
        {models.map(({ id, label }) => (
          <option key={id} value={id} label={label} />
        ))}
      </datalist>
      {dialog}
    </div>
  );
}
