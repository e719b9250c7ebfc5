import { useLayoutEffect, useRef } from "preact/hooks";
import { Select } from "../kit/form.jsx";
import { duration, useColours } from "../kit/hooks.js";
import { useLink, useParam, usePushed } from "../kit/mount.jsx";
import { Empty, Failed, money, PageHead, Pending, plural, Slot } from "../kit/parts.jsx";
import { fillDaily, fillOutcomes, OUTCOMES, unitFor } from "./fill.js";

export { default as css } from "./view.css";

const PERIODS = [7, 30, 90, 365];
const or = (value, format) => (value === null ? "–" : format(value));

function Chart({ index, title, figure, note, fill, data, children }) {
  const { model } = useLink();
  const card = useRef();
  const colour = useColours(card);
  useLayoutEffect(() => {
    fill(model.plots[index], colour);
  }, [data, colour]);
  return (
    <section class="card measure chart" ref={card} aria-label={title}>
      <h2>{title}</h2>
      <p class="figure numbers">{figure}</p>
      <p class="muted note row wrap">{note ?? children}</p>
      <Slot class="plot" el={model.get_child("plots")[index]} />
    </section>
  );
}

function Agents({ agents }) {
  const columns = [
    "Tasks",
    "Merged",
    "Stalled",
    "Discarded",
    "Cost",
    "Per merge",
    "To merge",
    "Waited",
  ];
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <section class="card tabular agents" aria-label="By agent and model" tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th>Agent and model</th>
            {columns.map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {agents.map((agent) => (
            <tr key={agent.name} class="numbers">
              <th scope="row" class="clip">
                {agent.name}
              </th>
              <td>{agent.tasks}</td>
              <td>{agent.merged}</td>
              <td>{agent.stalled}</td>
              <td>{agent.discarded}</td>
              <td>{or(agent.cost_usd, money)}</td>
              <td>
                {or(agent.merged ? agent.cost_usd : null, (usd) => money(usd / agent.merged))}
              </td>
              <td>{or(agent.merge_seconds, duration)}</td>
              <td>{duration(agent.waited_seconds)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

function Charts({ overview, overview: { total, days, agents } }) {
  const daily = (key, format, tone, divisor) => (plot, colour) => {
    const bar = (day) => ({
      name: day.name,
      value: day[key] / divisor,
      text: or(day[key], format),
    });
    fillDaily(plot, days.map(bar), tone, colour);
  };
  const [mergeUnit, perMerge] = unitFor(days.map((day) => day.merge_seconds));
  const [waitUnit, perWait] = unitFor(days.map((day) => day.waited_seconds));
  const unknown = total.unpriced ? `; unknown for ${plural(total.unpriced, "task")}` : "";
  return (
    <div class="charts" hidden={!total.tasks}>
      <Chart
        index={0}
        data={overview}
        title="Cost"
        figure={or(total.cost_usd, money)}
        note={`By the day a task started${unknown}`}
        fill={daily("cost_usd", money, "muted", 1)}
      />
      <Chart
        index={3}
        data={overview}
        title="Outcomes"
        figure={`${total.merged} of ${total.tasks} merged or done`}
        fill={(plot, colour) => fillOutcomes(plot, agents, colour)}
      >
        {OUTCOMES.map(([key, word, tone]) => (
          <span key={key} class="legend" style={{ "--tone": `var(--${tone})` }}>
            {word}
          </span>
        ))}
      </Chart>
      <Chart
        index={1}
        data={overview}
        title="Time to merge"
        figure={or(total.merge_seconds, duration)}
        note={`The median from start to merge, in ${mergeUnit}`}
        fill={daily("merge_seconds", duration, "green", perMerge)}
      />
      <Chart
        index={2}
        data={overview}
        title="Waiting for you"
        figure={duration(total.waited_seconds)}
        note={`For answers, replies and reviews, in ${waitUnit}`}
        fill={daily("waited_seconds", duration, "amber", perWait)}
      />
      <Agents agents={agents} />
    </div>
  );
}

export default function Overview() {
  const { model } = useLink();
  const { page, failed } = usePushed();
  const [days, only] = [useParam("days"), useParam("only")];
  if (!page) return <Pending error={failed} />;
  const set = (name, parse) => (event) => {
    model[name] = parse(event.target.value);
  };
  return (
    <div class="page report">
      <PageHead title="Overview">
        <Select
          kind="snug"
          aria-label="Workspace"
          options={[["", "All workspaces"], ...page.workspaces]}
          value={only}
          onChange={set("only", String)}
        />
        <Select
          kind="snug"
          aria-label="Period"
          options={[...new Set([...PERIODS, days])].map((count) => [count, plural(count, "day")])}
          value={days}
          onChange={set("days", Number)}
        />
      </PageHead>
      {failed && <Failed error={failed} />}
      {!page.overview.total.tasks && (
        <Empty
          title="No task started in this period"
          text="Start one, or choose a longer period."
        />
      )}
      <Charts overview={page.overview} />
    </div>
  );
}
