// Gives the Bokeh plots their data and the theme's colours.
import { plural } from "../kit/parts.jsx";

const DAY_MS = 86_400_000;
const MOST_DATES = 5;
const MOST_AGENTS = 8;
const NAME_LENGTH = 24;

export const OUTCOMES = [
  ["merged", "Merged", "green"],
  ["open", "Open", "blue"],
  ["stalled", "Stalled", "red"],
  ["discarded", "Discarded", "line-strong"],
];

/** The largest unit in which the longest of these times is at least 2. */
export function unitFor(seconds) {
  const longest = Math.max(...seconds);
  if (longest >= 7200) return ["hours", 3600];
  return longest >= 120 ? ["minutes", 60] : ["seconds", 1];
}

function dress(plot, colour) {
  for (const axis of [...plot.left, ...plot.below]) axis.major_label_text_color = colour("muted");
  for (const grid of plot.center) grid.grid_line_color = colour("line");
}

/** `days` are {name, value, text}. */
export function fillDaily(plot, days, tone, colour) {
  const times = days.map(({ name }) => Date.parse(name));
  const every = Math.ceil(days.length / MOST_DATES);
  plot.below[0].ticker.ticks = times.filter((_, n) => (days.length - 1 - n) % every === 0);
  plot.x_range.setv({ start: times[0] - DAY_MS / 2, end: times.at(-1) + DAY_MS / 2 });
  plot.y_range.setv({ start: 0, end: 1.1 * Math.max(...days.map(({ value }) => value)) || 1 });
  plot.renderers[0].data_source.data = {
    day: times,
    value: days.map(({ value }) => value),
    label: days.map(({ name, text }) => `${name}: ${text}`),
    colour: days.map(() => colour(tone)),
  };
  dress(plot, colour);
}

export function fillOutcomes(plot, agents, colour) {
  const data = { agent: [], start: [], end: [], label: [], colour: [] };
  const names = [];
  for (const agent of agents.slice(0, MOST_AGENTS)) {
    let name =
      agent.name.length > NAME_LENGTH ? `…${agent.name.slice(1 - NAME_LENGTH)}` : agent.name;
    while (names.includes(name)) name = ` ${name}`; // a factor must be unique
    names.unshift(name);
    let start = 0;
    for (const [key, word, tone] of OUTCOMES) {
      const label = `${word}: ${plural(agent[key], "task")}`;
      const row = { agent: name, start, end: start + agent[key], label, colour: colour(tone) };
      for (const column in row) data[column].push(row[column]);
      start = row.end;
    }
  }
  plot.y_range.factors = names.length ? names : [""];
  plot.x_range.setv({ start: 0, end: agents[0]?.tasks ?? 1 });
  plot.renderers[0].data_source.data = data;
  dress(plot, colour);
}
