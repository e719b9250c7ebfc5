import TeamSetup from "additions:team_setup";
import { useState } from "preact/hooks";
import { Select } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button, capitalised, money, PageHead, plural, Tag } from "../kit/parts.jsx";
import { ago } from "../kit/time.js";
import { Settings, StartSpec } from "./dialogs.jsx";
import { Ops } from "./ops.jsx";
import { labelOf, Need, Section, SpecState, Track } from "./parts.jsx";

const OVER = ["merged", "done", "cancelled"];
const SHOWN_BACKLOG = 5;
const RULES = {
  ask: "Deploys wait for you",
  safe: "Safe deploys go unasked",
  always: "Deploys go unasked",
};

const factsOf = (spec) =>
  [
    spec.rejections > 0 && plural(spec.rejections, "rejection"),
    spec.cost_usd > 0 && money(spec.cost_usd),
    ago(spec.ended_at ?? spec.created_at),
  ]
    .filter(Boolean)
    .join(" · ");

const Name = ({ spec }) => (
  <span class="clip grow">
    <strong>{labelOf(spec)}</strong> {spec.title}
  </span>
);

function SpecCard({ spec, ops, onOpen }) {
  const doing =
    !spec.needs && (spec.reason ?? spec.turns.at(-1)?.activity ?? `The ${spec.role} is at work.`);
  const note = spec.warnings[0] ?? doing;
  return (
    <article class="card stack spec" aria-label={labelOf(spec)}>
      <button type="button" class="stack open" onClick={onOpen}>
        <span class="row">
          <Name spec={spec} />
          <span class="hint numbers wide">{factsOf(spec)}</span>
          <SpecState spec={spec} />
        </span>
        <Track spec={spec} />
        {note && <span class="hint clip">{note}</span>}
      </button>
      <Need spec={spec} ops={ops} />
    </article>
  );
}

function Backlog({ team, onStarted }) {
  const link = useLink();
  const [all, setAll] = useState(false);
  const { workspace, backlog } = team;
  const pick = (
    <Button kind="quiet" onClick={() => link.attempt("spec.next", { workspace }).then(onStarted)}>
      Let the planner pick
    </Button>
  );
  return (
    <Section title="Not started" count={backlog.length} actions={pick}>
      <div class="card rows">
        {backlog.slice(0, all ? undefined : SHOWN_BACKLOG).map(({ id, file }) => (
          <div class="row slim" key={id}>
            <strong class="clip">{id}</strong>
            <span class="clip grow muted">{file}</span>
            <Button
              label={`Start ${id}`}
              onClick={() => link.attempt("spec.start", { spec: id, file, workspace })}
            >
              Start
            </Button>
          </div>
        ))}
        {!all && backlog.length > SHOWN_BACKLOG && (
          <button type="button" class="muted" onClick={() => setAll(true)}>
            Show all
          </button>
        )}
      </div>
    </Section>
  );
}

const Member = ({ member: { role, runtime, model, writes, working, queued } }) => (
  <li class="card member">
    <div class="row">
      <strong class="grow clip">{capitalised(role)}</strong>
      <span class="hint clip">{[runtime, model].filter(Boolean).join(" ")}</span>
    </div>
    <p class="hint">May change {writes}</p>
    <div class="row wrap">
      {working.map((id) => (
        <Tag key={id} tone="blue">
          {id}
        </Tag>
      ))}
      {queued.map((id) => (
        <Tag key={id}>{id} waits</Tag>
      ))}
    </div>
  </li>
);

export function TeamPage({ workspaces, team, specs, more, ops, go }) {
  const link = useLink();
  const [dialog, setDialog] = useState();
  const { workspace, paused } = team;
  const open = (spec) => spec && go({ spec: spec.key, team: workspace });
  const close = () => setDialog();
  const live = specs.filter((spec) => !OVER.includes(spec.state));
  const over = specs.filter((spec) => OVER.includes(spec.state));
  const pause = () => link.attempt(paused ? "team.unpause" : "team.pause", { workspace });
  const about = [
    workspaces.length === 1 && workspace,
    team.members.some(({ role }) => role === "deployer") && RULES[team.auto_deploy],
    team.auto_continue && "Auto-continue is on",
  ];
  return (
    <div class="page">
      <PageHead title="Teams" about={about.filter(Boolean).join(" · ")}>
        {workspaces.length > 1 && (
          <Select
            kind="snug"
            aria-label="Workspace"
            options={workspaces}
            value={workspace}
            onChange={({ target }) => go({ team: target.value })}
          />
        )}
        <div class="row wrap">
          <TeamSetup workspace={workspace} />
          <Button kind="quiet" label="Team settings" onClick={() => setDialog("settings")}>
            Settings
          </Button>
          {team.enrolled && !paused && (
            <Button kind="quiet" onClick={pause}>
              Pause
            </Button>
          )}
          <Button kind="primary" icon="plus" onClick={() => setDialog("start")}>
            Start a spec
          </Button>
        </div>
      </PageHead>
      <div class="stack sections">
        {team.problem && (
          <div class="callout" role="alert">
            {team.problem}
          </div>
        )}
        {paused && (
          <div class="callout row" data-state="waiting">
            <span class="grow">
              The team is paused. Turns under way go on, and no other starts.
            </span>
            <Button onClick={pause}>Unpause</Button>
          </div>
        )}
        {team.continues_at && !paused && (
          <div class="callout" data-state="running" role="status">
            Auto-continue is about to take the next spec.
          </div>
        )}
        {specs.length === 0 && (
          <div class="card stack welcome">
            <h2>From a spec to a merge</h2>
            <p class="muted">
              One role plans, one builds, one reviews and one tests, and none can do another's job.
              Each spec has a branch of its own, and you review the result. Start one, or put its
              file in <code>specs/</code>.
            </p>
          </div>
        )}
        {live.length > 0 && (
          <Section title="Under way" count={live.length}>
            {[...live.filter((spec) => spec.needs), ...live.filter((spec) => !spec.needs)].map(
              (spec) => (
                <SpecCard key={spec.key} spec={spec} ops={ops} onOpen={() => open(spec)} />
              ),
            )}
          </Section>
        )}
        {team.enrolled && <Ops ops={ops} workspace={workspace} awaiting={team.ops_awaiting} />}
        {team.backlog.length > 0 && <Backlog team={team} onStarted={open} />}
        {team.members.length > 0 && (
          <Section title="Roles">
            <ul class="members">
              {team.members.map((member) => (
                <Member key={member.role} member={member} />
              ))}
            </ul>
          </Section>
        )}
        {over.length > 0 && (
          <Section title="Ended">
            <div class="card rows">
              {over.map((spec) => (
                <button type="button" class="row" key={spec.key} onClick={() => open(spec)}>
                  <Name spec={spec} />
                  <span class="hint numbers wide">{factsOf(spec)}</span>
                  <SpecState spec={spec} />
                </button>
              ))}
            </div>
          </Section>
        )}
        {more && <Button onClick={() => link.act("more")}>Show more</Button>}
      </div>
      {dialog === "start" && <StartSpec team={team} onStarted={open} onClose={close} />}
      {dialog === "settings" && <Settings team={team} onClose={close} />}
    </div>
  );
}
