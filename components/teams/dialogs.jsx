import { useDraft } from "../kit/draft.js";
import { Checkbox, FormDialog, More, Select, useForm } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { capitalised, Field } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";
import { PERMISSIONS } from "../task_form/choice.jsx";

const RULES = [
  ["ask", "Always wait for me"],
  ["safe", "Go unasked if no migration, secret or deploy setting changed"],
  ["always", "Go unasked"],
];
const LEVELS = Object.entries(PERMISSIONS).filter(([name]) => name !== "plan");

export function StartSpec({ team: { workspace, backlog }, onStarted, onClose }) {
  const link = useLink();
  const { values, bind } = useForm({ spec: "" });
  const [context, setContext] = useDraft(`spec.${workspace}`);
  const { data: branches = [] } = useQuery("workspace.branches", { workspace });
  const spec = values.spec.trim();
  const file = backlog.find(({ id }) => id.toLowerCase() === spec.toLowerCase())?.file;
  const start = async () => {
    const fields = { workspace, context, base: values.base };
    const started = await (spec
      ? link.call("spec.start", { ...fields, spec })
      : link.call("spec.next", fields));
    setContext("");
    onStarted(started);
  };
  return (
    <FormDialog
      title="Start a spec"
      verb={spec ? "Start" : "Let the planner pick"}
      onSubmit={start}
      onClose={onClose}
    >
      <div class="fields">
        <Field label="Spec id">
          <input
            class="input"
            list="backlog"
            placeholder={backlog[0]?.id ?? "A-1"}
            autocomplete="off"
            autofocus
            {...bind("spec")}
          />
        </Field>
        <Field label="Lands on">
          <Select options={branches} {...bind("base")} value={values.base ?? branches[0]} />
        </Field>
      </div>
      <datalist id="backlog">
        {backlog.map(({ id }) => (
          <option key={id} value={id} />
        ))}
      </datalist>
      <Field label={file ? `What the team should know besides ${file}` : "What to build"}>
        <textarea
          class="input grows"
          rows={6}
          value={context}
          onInput={({ target }) => setContext(target.value)}
        />
      </Field>
    </FormDialog>
  );
}

export function Settings({ team, onClose }) {
  const link = useLink();
  const { workspace, members } = team;
  const { data: saved = [] } = useQuery("agent.list");
  const { values, set, bind } = useForm({
    auto_deploy: team.auto_deploy,
    auto_continue: team.auto_continue,
    urls: team.health_urls.join("\n"),
    spec_budget: team.spec_budget || "",
    stall_minutes: team.stall_minutes || "",
    permissions: team.permissions ?? "own",
    agent: {},
  });
  const save = () =>
    link.call("team.set", {
      workspace,
      auto_deploy: values.auto_deploy,
      auto_continue: values.auto_continue,
      health_url: values.urls.split(/\s+/),
      spec_budget: Number(values.spec_budget),
      stall_minutes: Number(values.stall_minutes),
      permissions: values.permissions,
      agent: values.agent,
    });
  return (
    <FormDialog title={`The team of ${workspace}`} verb="Save" onSubmit={save} onClose={onClose}>
      <div class="fields cast">
        {members.map(({ role, agent }) => (
          <Field key={role} label={capitalised(role)}>
            <Select
              options={[...new Set([agent, ...saved.map(({ name }) => name)])]}
              value={values.agent[role] ?? agent}
              onChange={({ target }) => set({ agent: { ...values.agent, [role]: target.value } })}
            />
          </Field>
        ))}
      </div>
      <Field label="Permissions of these roles">
        <Select options={[["own", "As each agent is saved"], ...LEVELS]} {...bind("permissions")} />
      </Field>
      <Field label="Deploys that the reviewer and the tester have passed">
        <Select options={RULES} {...bind("auto_deploy")} />
      </Field>
      <Field label="Health URLs, which must answer 200 after a deploy">
        <textarea class="input code" rows={2} placeholder="One a line" {...bind("urls")} />
      </Field>
      <div class="fields">
        <Field label="Budget for one spec, in dollars">
          <input
            class="input"
            type="number"
            min="0"
            step="any"
            placeholder="None"
            {...bind("spec_budget")}
          />
        </Field>
        <Field label="Try a silent turn again after, in minutes">
          <input
            class="input"
            type="number"
            min="0"
            step="any"
            placeholder="Never"
            {...bind("stall_minutes")}
          />
        </Field>
      </div>
      <Checkbox checked={values.auto_continue} onChange={(on) => set({ auto_continue: on })}>
        Auto-continue <span class="muted">After a success, take the next spec file.</span>
      </Checkbox>
      {team.imported.length > 0 && (
        <More title="Taken over from IWO">
          <div class="stack hint">
            {team.imported.map((note) => (
              <p key={note}>{note}</p>
            ))}
          </div>
        </More>
      )}
    </FormDialog>
  );
}
