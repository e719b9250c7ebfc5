// One turn of a spec, with its handoff in readable form. All of it is an agent's text.
import { useState } from "preact/hooks";
import { Elapsed } from "../kit/facts.jsx";
import { duration } from "../kit/hooks.js";
import { useLink } from "../kit/mount.jsx";
import { Button, capitalised, money, plural, StateLabel, Tag } from "../kit/parts.jsx";

const SEVERITIES = { blocking: "red", medium: "amber", low: "muted" };
const SETBACKS = { handoff: "Handoff", lane: "Lane", gate: "Gate", stall: "Stall" };
const ENDS = { human: "you", none: "nobody" };
const LISTS = {
  unresolved: "Unresolved",
  deviations: "Departures from the plan",
  known_issues: "Known issues",
  deploy_steps: "To deploy",
  warnings: "Noted by iwf",
};

/** Rows of [tone, label, text]. */
const Tagged = ({ label, rows }) =>
  rows.length > 0 && (
    <ul class="tagged" aria-label={label}>
      {rows.map(([tone, name, text], index) => (
        <li key={index}>
          <Tag tone={tone}>{name}</Tag>
          <span class="words">{text}</span>
        </li>
      ))}
    </ul>
  );

function Handoff({ handoff }) {
  const { target, tests, files, findings } = handoff;
  const counts = Object.entries(tests).filter(([, count]) => count);
  const verb = handoff.rejection ? "Back to" : "To";
  return (
    <>
      {handoff.summary && <p class="words">{handoff.summary}</p>}
      <Tagged
        label="Findings"
        rows={findings.map(({ severity, text }) => [
          SEVERITIES[severity],
          capitalised(severity),
          text,
        ])}
      />
      {Object.entries(LISTS).map(
        ([key, title]) =>
          handoff[key].length > 0 && (
            <div key={key}>
              <h4>{title}</h4>
              <ul class="words">
                {handoff[key].map((text, index) => (
                  <li key={index}>{text}</li>
                ))}
              </ul>
            </div>
          ),
      )}
      {(counts.length > 0 || files.length > 0) && (
        <p class="hint words">
          {[
            counts.length > 0 &&
              `Tests: ${counts.map(([name, n]) => `${n} ${name.replace("Tests", "")}`).join(", ")}`,
            files.length > 4 ? plural(files.length, "file") : files.join(", "),
          ]
            .filter(Boolean)
            .join(" · ")}
        </p>
      )}
      <p class="words onward">
        <strong>
          {verb} {ENDS[target] ?? `the ${target}`}
          {handoff.action && ":"}
        </strong>{" "}
        {handoff.action}
        {handoff.context && <span class="muted"> {handoff.context}</span>}
      </p>
    </>
  );
}

function Question({ turn }) {
  return (
    <li data-state={turn.ended_at ? "todo" : "waiting"}>
      <div class="aside words">
        <strong>{turn.kind === "gate" ? "Deploy gate" : "Halted"}</strong>{" "}
        <span class="muted">
          {turn.kind === "halt" && turn.ended_at && `${turn.question} `}
          {turn.decision ?? "Waits for you"}
        </span>
      </div>
    </li>
  );
}

export function Turn({ turn }) {
  const link = useLink();
  const [raw, setRaw] = useState(false);
  const { handoff, task, started_at: started, ended_at: ended } = turn;
  if (turn.kind !== "turn") return <Question turn={turn} />;
  const open = (view) => () => link.navigate({ task, view });
  const state = handoff?.rejection ? "failed" : handoff ? "done" : turn.state;
  return (
    <li data-state={state}>
      <article class="card stack turn" aria-label={`${capitalised(turn.role)}'s turn`}>
        <div class="row">
          <h3>{capitalised(turn.role)}</h3>
          {handoff ? (
            <span class="clip">
              <Tag tone={handoff.rejection ? "red" : "muted"}>
                {handoff.rejection ? "Rejected" : capitalised(handoff.outcome)}
              </Tag>
            </span>
          ) : (
            <StateLabel state={turn.state} />
          )}
          <span class="grow" />
          <span class="hint numbers">
            {ended ? duration(ended - started) : <Elapsed since={started} />}
            {turn.cost_usd > 0 && ` · ${money(turn.cost_usd)}`}
          </span>
        </div>
        {turn.decision && <p class="hint">{turn.decision}</p>}
        <Tagged
          label="Sent back by iwf"
          rows={turn.setbacks.map(({ kind, text }) => ["orange", SETBACKS[kind], text])}
        />
        {handoff && <Handoff handoff={handoff} />}
        {!ended && turn.activity && <p class="muted clip">{turn.activity}</p>}
        <div class="row links">
          <Button kind="quiet" onClick={open("console")}>
            Console
          </Button>
          <Button kind="quiet" onClick={open("diff")}>
            Diff
          </Button>
          {handoff && (
            <Button kind="quiet" aria-expanded={raw} onClick={() => setRaw(!raw)}>
              JSON
            </Button>
          )}
          <span class="hint clip grow agent">{turn.agent}</span>
        </div>
        {raw && <pre class="exact raw">{JSON.stringify(handoff.document, null, 2)}</pre>}
      </article>
    </li>
  );
}
