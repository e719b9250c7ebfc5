import { useState } from "preact/hooks";
import { Checkbox, FormDialog } from "../../kit/form.jsx";
import { useLink } from "../../kit/mount.jsx";
import { Button, Card, ConfirmButton, Field, Problem } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";

const KINDS = {
  github: ["GitHub", "https://github.com"],
  gitlab: ["GitLab", "https://gitlab.com"],
  jira: ["Jira", "https://jira.example.com"],
};

function Editor({ connection, close }) {
  const link = useLink();

  const { kind, name: saved } = connection;
  const save = (fields) =>
    link.call("connection.set", { ...fields, kind, insecure: "insecure" in fields });
  const input = (name, rest) => (
    <input class="input" name={name} defaultValue={connection[name]} autocomplete="off" {...rest} />
  );
  return (
    <FormDialog title={`${KINDS[kind][0]} connection`} verb="Save" onSubmit={save} onClose={close}>
      <Field label="Name">
        {input("name", {
          required: true,
          readOnly: !!saved,
          defaultValue: saved ?? connection.proposed,
        })}
      </Field>
      <Field label="URL">{input("url", { placeholder: KINDS[kind][1] })}</Field>
      <Field label="Token">
        {input("token", { type: "password", placeholder: saved && "Empty keeps the stored one" })}
      </Field>
      {kind === "jira" && (
        <>
          <Field label="JQL">{input("jql", { placeholder: "Your unresolved issues" })}</Field>
          <Field label="Status when its task starts">
            {input("on_start", { placeholder: "Leave as it is" })}
          </Field>
          <Field label="Status when its task is merged">
            {input("on_merge", { placeholder: "Leave as it is" })}
          </Field>
        </>
      )}
      <Field label="Internal CA certificate">
        <textarea
          class="input"
          name="ca"
          rows={2}
          defaultValue={connection.ca}
          placeholder="Only if its certificate is your company's own"
        />
      </Field>
      <Checkbox name="insecure" defaultChecked={connection.insecure}>
        Accept an unverified certificate, though anybody on the way could then read the token
      </Checkbox>
    </FormDialog>
  );
}

function Connection({ connection, edit }) {
  const link = useLink();
  const [{ said, error }, setResult] = useState({});
  const { name, kind, url, insecure } = connection;
  const test = () =>
    link.call("connection.test", { name }).then(
      (said) => setResult({ said }),
      (error) => setResult({ error }),
    );
  return (
    <section class="stack" aria-label={name}>
      <div class="row wrap">
        <div class="grow" style="min-width: 180px">
          <strong>{name}</strong>
          <p class="muted clip">{`${KINDS[kind][0]} · ${url}${insecure ? " · unverified" : ""}`}</p>
        </div>
        <ConfirmButton
          question={`Remove ${name}?`}
          detail="Its token and its tickets are forgotten."
          onConfirm={() => link.attempt("connection.remove", { name })}
        >
          Remove
        </ConfirmButton>
        <Button kind="quiet" onClick={edit}>
          Edit
        </Button>
        <Button onClick={test}>Test connection</Button>
      </div>
      {said && (
        <p class="added" role="status">
          {said}
        </p>
      )}
      <Problem error={error} />
    </section>
  );
}

export default function Connections() {
  const { data: connections = [] } = useQuery("connection.list", {}, "connections");
  const [edited, setEdited] = useState();
  const add = (kind) => {
    const others = connections.filter(({ name }) => name.startsWith(KINDS[kind][0])).length;
    setEdited({ kind, proposed: KINDS[kind][0] + (others ? ` ${others + 1}` : "") });
  };
  return (
    <Card
      title="Connections"
      about="For pull requests and tickets. Tokens never reach this page or an agent."
    >
      {connections.map((connection) => (
        <Connection
          key={connection.name}
          connection={connection}
          edit={() => setEdited(connection)}
        />
      ))}
      <div class="row wrap">
        {Object.entries(KINDS).map(([kind, [label]]) => (
          <Button key={kind} icon="plus" onClick={() => add(kind)}>
            {label}
          </Button>
        ))}
      </div>
      {edited && <Editor connection={edited} close={() => setEdited()} />}
    </Card>
  );
}
