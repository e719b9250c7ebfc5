import { useState } from "preact/hooks";
import { Segments } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button, capitalised, Empty, Loading, Pending, Problem } from "../kit/parts.jsx";
import { useQuery, useSteadyQuery } from "../kit/query.js";
import { moment } from "../kit/time.js";
import { Detail } from "./detail.jsx";

export { default as css } from "./view.css";

const MARKS = ["new", "converted", "ignored"];

function List({ tickets, chosen, choose }) {
  if (!tickets) return <Loading />;
  if (!tickets.length) return <Empty title="No tickets here" text="Sync, or change the search." />;
  return tickets.map(({ key, connection, title, status, priority }) => (
    <button
      type="button"
      class="ticket"
      key={connection + key}
      aria-current={(chosen?.key === key && chosen.connection === connection) || undefined}
      onClick={() => choose({ key, connection })}
    >
      <strong class="clip">{title}</strong>
      <span class="muted clip">{[key, status, priority].filter(Boolean).join(" · ")}</span>
    </button>
  ));
}

export default function Tickets() {
  const link = useLink();
  const [search, setSearch] = useState("");
  const [mark, setMark] = useState("new");
  const [chosen, setChosen] = useState();
  const { data: syncs, error } = useQuery("ticket.syncs", {}, "tickets");
  const { data: tickets } = useSteadyQuery("ticket.list", { search, mark }, "tickets");
  if (!syncs) return <Pending error={error} />;
  if (!syncs.length) {
    return (
      <Empty
        title="No tracker is connected"
        text="Connect Jira, GitHub or GitLab, and your open tickets show here."
      >
        <Button
          kind="primary"
          onClick={() => link.navigate({ screen: "settings", section: "connections" })}
        >
          Open Settings
        </Button>
      </Empty>
    );
  }
  return (
    <div class={chosen ? "ticket-desk reading" : "ticket-desk"}>
      <section aria-label="Ticket list">
        <header class="stack">
          <div class="row">
            <input
              class="input"
              type="search"
              aria-label="Search tickets"
              placeholder="Search"
              value={search}
              onInput={(e) => setSearch(e.target.value)}
            />
            <Button onClick={() => link.call("ticket.sync").catch(() => null)}>Sync</Button>
          </div>
          <Segments
            label="Which tickets"
            options={MARKS.map((name) => [name, capitalised(name)])}
            value={mark}
            onChange={setMark}
          />
        </header>
        <div class="rows">
          <List tickets={tickets} chosen={chosen} choose={setChosen} />
        </div>
        <footer class="muted">
          {syncs.map(({ connection, synced_at, more, problem }) => (
            <div key={connection}>
              {connection}: {synced_at ? `synced ${moment(synced_at)}` : "never synced"}
              {more && ". It has more than the 500 shown"}
              <Problem error={problem && { cause: problem }} />
            </div>
          ))}
        </footer>
      </section>
      {chosen && (
        <Detail key={chosen.connection + chosen.key} chosen={chosen} back={() => setChosen()} />
      )}
    </div>
  );
}
