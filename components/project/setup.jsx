// The form of `iwf team init`, `update` and `remove`. It shows a dry run, and then makes just that.
import { useEffect, useRef, useState } from "preact/hooks";
import { Checkbox, FormDialog, Select } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button, Dialog, Field, plural } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";
import css from "./setup.css";

const TYPING_MS = 200;
const VERBS = {
  init: ["Set up a team in", "Set up"],
  update: ["Update the team's files in", "Update"],
  remove: ["Remove the team's files from", "Remove"],
};
const CHOICES = {
  runtime: [
    ["cloudflare-workers", "Cloudflare Workers"],
    ["node", "Node"],
    ["deno", "Deno"],
    ["python", "Python"],
    ["other", "Something else"],
  ],
  framework: [
    ["none", "None"],
    ["hono", "Hono"],
    ["express", "Express"],
    ["nextjs", "Next.js"],
    ["fresh", "Fresh"],
    ["fastapi", "FastAPI"],
  ],
  roles: [
    [4, "Four roles"],
    [5, "Five, with a deployer"],
    [6, "Six, with docs too"],
  ],
};
const FIELDS = {
  runtime: "Runtime",
  framework: "Framework",
  roles: "Roles",
  typecheck: "Typecheck",
  lint: "Lint",
  test: "Tests",
  coverage: "Least coverage (%)",
  deploy: "Deploy",
  source: "Source folders",
  setup: "Set-up",
};
const NUMBERS = ["roles", "coverage"];

function Answers({ detected, undetected, given, onChange }) {
  return (
    <div class="answers">
      {Object.entries(FIELDS).map(([name, label]) => {
        const control = {
          value: given[name] ?? detected[name] ?? "other",
          onInput: ({ target }) => onChange({ ...given, [name]: target.value }),
        };
        return (
          <Field key={name} label={undetected.includes(name) ? `${label} (not detected)` : label}>
            {CHOICES[name] ? (
              <Select options={CHOICES[name]} {...control} />
            ) : (
              <input
                class="input"
                inputMode={name === "coverage" ? "decimal" : "text"}
                placeholder="None"
                autocapitalize="off"
                spellcheck={false}
                {...control}
              />
            )}
          </Field>
        );
      })}
    </div>
  );
}

const Facts = ({ title, facts }) =>
  Object.keys(facts).length > 0 && (
    <section aria-label={title}>
      <h3>{title}</h3>
      <dl>
        {Object.entries(facts).map(([name, value]) => (
          <div key={name}>
            <dt class="muted">{name}</dt>
            <dd>
              <code>{value}</code>
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );

const Changes = ({ changes }) => (
  <section aria-label="Files">
    <h3>{plural(changes.length, "file")} in .claude</h3>
    <div class="files">
      {changes.map(({ path, action, note, diff }) => (
        <details key={path}>
          <summary>
            <span data-action={action}>{action}</span>
            <code>{path.replace(".claude/", "")}</code>
            <span class="muted">{note}</span>
          </summary>
          {diff && (
            <pre>
              {diff.split("\n").map((line, number) => (
                <span key={number} data-sign={line[0]}>{`${line}\n`}</span>
              ))}
            </pre>
          )}
        </details>
      ))}
    </div>
  </section>
);

function SetupDialog({ workspace, verb, onClose }) {
  const link = useLink();
  const [given, setGiven] = useState({});
  const [commit, setCommit] = useState(true);
  const [looks, setLooks] = useState(0);
  const [{ plan, of, error }, setPreview] = useState({});
  const [done, setDone] = useState();
  const news = useRef([]);
  const typed = Object.entries(given).map(([k, v]) => [k, NUMBERS.includes(k) ? Number(v) : v]);
  const fields = JSON.stringify({ workspace, ...Object.fromEntries(typed) });
  const call = (more) => link.call(`team.${verb}`, { ...JSON.parse(fields), ...more });
  useEffect(() => {
    let live = true;
    const look = () =>
      call({ dry_run: true }).then(
        (plan) => live && setPreview({ plan, of: fields }),
        (error) => live && setPreview(({ plan }) => ({ plan, error })),
      );
    const timer = setTimeout(look, plan ? TYPING_MS : 0);
    return () => {
      live = false;
      clearTimeout(timer);
    };
  }, [fields, looks]);
  const submit = async () => {
    try {
      const { notes } = await call({ seen: plan.digest, commit });
      news.current = notes.filter((note) => !plan.notes.includes(note));
    } catch (refusal) {
      setLooks(looks + 1);
      throw refusal;
    }
  };
  if (done)
    return (
      <Dialog small title="Done" onClose={onClose}>
        <p class="team-setup-note">{done.join("\n")}</p>
        <div class="actions">
          <Button kind="primary" onClick={onClose}>
            Close
          </Button>
        </div>
      </Dialog>
    );
  return (
    <FormDialog
      title={`${VERBS[verb][0]} ${workspace}`}
      verb={VERBS[verb][1]}
      disabled={of !== fields || !plan.pending}
      problem={error}
      onSubmit={submit}
      onClose={() => (news.current.length ? setDone(news.current) : onClose())}
    >
      {plan && (
        <div class="team-setup stack">
          {plan.answers && (
            <Answers
              detected={{ ...plan.answers, setup: plan.commands["set-up"] ?? "" }}
              undetected={plan.undetected}
              given={given}
              onChange={setGiven}
            />
          )}
          {!plan.pending && <p>Everything is up to date.</p>}
          {verb === "remove" && <p>iwf stops enforcing the gates. Files that you edited stay.</p>}
          <Facts title="iwf will run" facts={plan.commands} />
          <Facts title="Agents will get from Bitwarden" facts={plan.credentials} />
          {plan.notes.map((note) => (
            <p key={note} class="muted">
              {note}
            </p>
          ))}
          {plan.changes.length > 0 && <Changes changes={plan.changes} />}
          {plan.changes.some(({ action }) => action !== "keep") && (
            <Checkbox checked={commit} onChange={setCommit}>
              Commit these files, and no others
            </Checkbox>
          )}
        </div>
      )}
    </FormDialog>
  );
}

/** The buttons that open the form. With `onlyIfMissing`, nothing once a team is set up. */
export function TeamSetup({ workspace, onlyIfMissing }) {
  const installed = useQuery("team.installed", { workspace }, "project").data;
  const [verb, setVerb] = useState();
  return (
    <>
      <style>{css}</style>
      {installed === false && <Button onClick={() => setVerb("init")}>Set up a team…</Button>}
      {installed && !onlyIfMissing && (
        <>
          <Button onClick={() => setVerb("update")}>Update its files…</Button>
          <Button kind="quiet" onClick={() => setVerb("remove")}>
            Remove them…
          </Button>
        </>
      )}
      {verb && <SetupDialog workspace={workspace} verb={verb} onClose={() => setVerb()} />}
    </>
  );
}
