import { useEffect, useState } from "preact/hooks";
import { useLink } from "../../kit/mount.jsx";
import { Button, Card, StateLabel } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";
import css from "../clis.css";

// Each with the task state whose colour it takes.
const STATES = {
  ready: ["Ready", "merged"],
  logged_out: ["Not logged in", "waiting"],
  broken: ["Does not run", "failed"],
  missing: ["Not installed", "todo"],
  checking: ["Checking", "running"],
};

function Cli({ runtime, label, round }) {
  const link = useLink();
  const [health, setHealth] = useState();
  useEffect(() => {
    let live = true;
    setHealth();
    link
      .call("runtime.check", { runtime, refresh: round > 0 })
      .catch(({ cause, remedy }) => ({ state: "broken", problem: cause, remedy }))
      .then((found) => live && setHealth(found));
    return () => {
      live = false;
    };
  }, [link, runtime, round]);
  const { state = "checking", path, version, problem, remedy, provider_keys: keys } = health ?? {};
  const [words, colour] = STATES[state];
  return (
    <section class="cli" aria-label={label}>
      <div class="row">
        <strong>{label}</strong>
        <span class="muted numbers grow clip">{version}</span>
        <StateLabel state={colour}>{words}</StateLabel>
      </div>
      {path && <code class="muted">{path}</code>}
      {(problem || remedy) && (
        <p class={state === "missing" ? "muted" : ""}>
          {problem} {remedy}
        </p>
      )}
      {path && keys?.length > 0 && <p class="muted">It is given {keys.join(" and ")}.</p>}
    </section>
  );
}

export default function AgentClis() {
  const { data: runtimes = [] } = useQuery("runtime.list");
  const [round, setRound] = useState(0);
  const clis = runtimes.filter(({ can }) => can.includes("model") && !can.includes("command"));
  return (
    <Card
      title="Agent CLIs"
      about="iwf runs the copies that you have, with their own logins."
      action={<Button onClick={() => setRound(round + 1)}>Check again</Button>}
    >
      <style>{css}</style>
      {clis.map(({ name, label }) => (
        <Cli key={name} runtime={name} label={label} round={round} />
      ))}
    </Card>
  );
}
