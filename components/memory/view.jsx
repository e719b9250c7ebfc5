import { useEffect, useState } from "preact/hooks";
import { Checkbox, Segments, Select } from "../kit/form.jsx";
import { duration } from "../kit/hooks.js";
import { useLink } from "../kit/mount.jsx";
import {
  Button,
  capitalised,
  Empty,
  PageHead,
  Pending,
  Problem,
  plural,
  Tag,
} from "../kit/parts.jsx";
import { useQuery, useSteadyQuery } from "../kit/query.js";
import { moment } from "../kit/time.js";
import { Stores } from "./stores.jsx";

export { default as css } from "./view.css";

const PERIODS = [7, 30, 90, 365].map((days) => [days, plural(days, "day")]);
const TYPING_MS = 200;
const [PAGE, MOST] = [20, 500];
const TONES = { blocking: "red", medium: "amber" };

const Figure = ({ title, value, note }) => (
  <section class="card measure" aria-label={title}>
    <h2>{title}</h2>
    <p class="figure numbers clip">{value}</p>
    <p class="hint">{note}</p>
  </section>
);

function Figures({ figures, figures: { roles, cycle_seconds, bottleneck } }) {
  if (!figures.handoffs) return <p class="muted">No handoffs in this period.</p>;
  const total = roles.reduce((sum, role) => sum + role.seconds, 0) || 1;
  const slowest = roles.find(({ role }) => role === bottleneck);
  const percent = (share) => `${Math.round(100 * share)}%`;
  return (
    <div class="figures">
      <Figure
        title="Cycle time"
        value={cycle_seconds === null ? "–" : duration(cycle_seconds)}
        note={
          figures.finished
            ? `The median of ${plural(figures.finished, "finished spec")}`
            : "No spec has finished yet"
        }
      />
      <Figure
        title="Rejection rate"
        value={percent(figures.rejection_rate)}
        note={`${figures.rejections} of ${plural(figures.handoffs, "handoff")}`}
      />
      <Figure
        title="Bottleneck"
        value={capitalised(bottleneck)}
        note={`${percent(slowest.seconds / total)} of all the time`}
      />
      <section class="card tabular by-role" aria-label="By role">
        <table>
          <thead>
            <tr>
              <th>Role</th>
              <th class="share">Share of the time</th>
              <th>Turns</th>
              <th>Median</th>
              <th>Rejected</th>
              <th>Sent back</th>
            </tr>
          </thead>
          <tbody>
            {roles.map((role) => (
              <tr key={role.role} class="numbers">
                <th scope="row" class="clip">
                  {capitalised(role.role)}
                </th>
                <td class="share" title={duration(role.seconds)}>
                  <div
                    class="bar"
                    data-slowest={role === slowest}
                    style={{ width: percent(role.seconds / (slowest.seconds || 1)) }}
                  />
                </td>
                <td>{role.turns}</td>
                <td>{duration(role.median_seconds)}</td>
                <td>{role.rejections || "–"}</td>
                <td>{role.sent_back || "–"}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </section>
    </div>
  );
}

function Episode({ episode, episode: { task, files } }) {
  const link = useLink();
  return (
    <article class="episode" aria-label={`${episode.spec} ${episode.role}`}>
      <div class="row">
        <strong class="clip">{episode.spec}</strong>
        <span class="clip">
          {capitalised(episode.role)} → {episode.target}
        </span>
        <Tag kind="clip" tone={episode.rejected ? "red" : "muted"}>
          {episode.rejected ? "Rejected" : capitalised(episode.outcome || "unknown")}
        </Tag>
        <span class="grow" />
        {task && (
          <Button
            kind="quiet"
            icon="chevron"
            label="Open the turn"
            onClick={() => link.navigate({ task })}
          />
        )}
      </div>
      <p class="summary">{episode.summary}</p>
      {episode.findings.map(({ severity, text }) => (
        <p key={text} class="finding">
          <Tag tone={TONES[severity]}>{capitalised(severity)}</Tag> {text}
        </p>
      ))}
      <p class="hint clip" title={files.join("\n")}>
        {[moment(episode.at), episode.workspace, ...files].join(" · ")}
      </p>
    </article>
  );
}

function Search({ workspace, byMeaning }) {
  const [typed, setTyped] = useState("");
  const [asked, setAsked] = useState({ query: "", by: "Words", rejected: false, limit: PAGE });
  const change = (fields) => setAsked((old) => ({ ...old, limit: PAGE, ...fields }));
  useEffect(() => {
    const timer = setTimeout(() => change({ query: typed }), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const { by, ...fields } = asked;
  const meaning = byMeaning && by === "Meaning";
  const { data: episodes, error } = useSteadyQuery(
    "memory.search",
    { ...fields, meaning, workspace },
    "memory",
  );
  return (
    <section class="stack" aria-label="Handoffs">
      <div class="row wrap">
        <input
          class="input grow search"
          type="search"
          aria-label="Search the history"
          placeholder="Search summaries, findings and files"
          maxLength={2000}
          value={typed}
          onInput={({ target }) => setTyped(target.value)}
        />
        {byMeaning && (
          <Segments
            label="Search by"
            options={["Words", "Meaning"]}
            value={by}
            onChange={(by) => change({ by })}
          />
        )}
        <Checkbox checked={asked.rejected} onChange={(rejected) => change({ rejected })}>
          Only rejections
        </Checkbox>
      </div>
      <Problem error={error} />
      {episodes?.length === 0 && <p class="muted">No handoff matches.</p>}
      {episodes?.length > 0 && (
        <div class="card rows">
          {episodes.map((episode) => (
            <Episode key={episode.id} episode={episode} />
          ))}
        </div>
      )}
      {episodes?.length === asked.limit && asked.limit < MOST && (
        <Button onClick={() => change({ limit: Math.min(MOST, asked.limit * 2) })}>
          Show more
        </Button>
      )}
    </section>
  );
}

export default function Memory() {
  const [only, setOnly] = useState("");
  const [days, setDays] = useState(30);
  const [settingUp, setSettingUp] = useState(false);
  const workspace = only || null;
  const { data: workspaces = [] } = useQuery("workspace.list", {}, "workspaces");
  const { data: status, error } = useQuery("memory.show", {}, "memory");
  const figures = useSteadyQuery("memory.stats", { workspace, days }, "memory");
  if (!status) return <Pending error={error} />;
  return (
    <div class="page">
      <PageHead title="Memory" about="What your teams have handed each other.">
        {workspaces.length > 1 && (
          <Select
            kind="snug"
            aria-label="Workspace"
            options={[["", "All workspaces"], ...workspaces.map(({ name }) => name)]}
            value={only}
            onChange={({ target }) => setOnly(target.value)}
          />
        )}
        <Select
          kind="snug"
          aria-label="Period"
          options={PERIODS}
          value={days}
          onChange={({ target }) => setDays(+target.value)}
        />
        <Button onClick={() => setSettingUp(true)}>Set up</Button>
      </PageHead>
      <div class="stack">
        {status.stores.map(({ store, behind, problem }) => (
          <Problem
            key={store}
            error={
              problem && {
                cause: problem,
                remedy: behind ? `It will catch up on ${plural(behind, "handoff")}.` : "",
              }
            }
          />
        ))}
        <Problem error={figures.error} />
        {status.handoffs ? (
          <>
            {figures.data && <Figures figures={figures.data} />}
            <Search workspace={workspace} byMeaning={!!status.settings.qdrant_url} />
          </>
        ) : (
          <Empty
            title="Nothing to remember yet"
            text="Once a team works on a spec, its handoffs can be searched and measured here."
          />
        )}
      </div>
      {settingUp && <Stores settings={status.settings} onClose={() => setSettingUp(false)} />}
    </div>
  );
}
