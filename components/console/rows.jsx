// Events as rows: pieces of text join up, and a result joins its call.
import { Icon, money } from "../kit/parts.jsx";

const ENDINGS = { completed: "Turn ended", aborted: "Turn aborted", rate_limited: "Rate limited" };
// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal colour codes
const COLOUR_CODES = /\x1b\[[0-?]*[ -/]*[@-~]/g;

/** Adds a page of events to `rows`. A row that changes is replaced, never edited. */
export function extend(rows, { start, events }) {
  events.forEach((event, offset) => {
    const last = rows.at(-1);
    const call = event.type === "tool_result" && rows.findLastIndex((row) => row.id === event.id);
    if (event.continues && last?.type === event.type) {
      rows[rows.length - 1] = { ...last, text: last.text + event.text, drawn: null };
    } else if (call !== false && call >= 0) {
      rows[call] = { ...rows[call], result: event, drawn: null };
    } else if (event.type === "turn_ended" && last?.type === "usage") {
      rows[rows.length - 1] = { ...event, usage: last, number: last.number };
    } else {
      rows.push({ ...event, number: start + offset });
    }
  });
  return rows;
}

const Fold = ({ name, summary, failed, children }) => (
  <details class={failed ? "fold failed" : "fold"}>
    <summary>
      <Icon name="chevron" />
      <strong>{name}</strong>
      <code class="clip">{summary}</code>
    </summary>
    {children}
  </details>
);

function content(row) {
  switch (row.type) {
    case "thinking":
      return (
        <Fold name="Thinking">
          <p>{row.text}</p>
        </Fold>
      );
    case "tool_call":
      return (
        <Fold name={row.name} summary={row.summary} failed={row.result?.failed}>
          <pre>{row.text}</pre>
          {row.result && <pre>{row.result.text}</pre>}
        </Fold>
      );
    case "tool_result":
      return (
        <Fold name="Result" failed={row.failed}>
          <pre>{row.text}</pre>
        </Fold>
      );
    case "output":
      return <pre class={row.stream}>{row.text.replace(COLOUR_CODES, "") || " "}</pre>;
    case "asked":
      return row.question.text;
    case "answered":
      return row.text ?? "The question was withdrawn.";
    case "usage":
      return null;
    case "turn_ended": {
      const cost = row.usage?.cost_usd ? ` · ${money(row.usage.cost_usd)}` : "";
      return (
        <>
          <span>{(ENDINGS[row.outcome] ?? `Turn ${row.outcome}`) + cost}</span>
          {row.error && <p>{row.error}</p>}
        </>
      );
    }
    default:
      return row.text.trimEnd();
  }
}

/** Preact skips a node that it has seen, so only changed rows cost anything. */
export function draw(row) {
  row.drawn ??= (
    <div key={row.number} class={`event ${row.type} ${row.parent ? "nested" : ""}`}>
      {content(row)}
    </div>
  );
  return row.drawn;
}
