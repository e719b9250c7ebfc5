// Items as rows: a result joins its call, and a sub-agent's work goes inside the call that began it.

import { useEffect, useState } from "preact/hooks";
import { Explained } from "../kit/explained.jsx";
import { ICONS } from "../kit/icons.js";
import { Icon, money, plural } from "../kit/parts.jsx";
import { moment } from "../kit/time.js";
import { ansi, inForce } from "./ansi.jsx";
import { EditDiff } from "./edit.jsx";
import { Markdown } from "./markdown.jsx";
import { Decision, Message } from "./said.jsx";
import { STANDING } from "./window.js";

const ENDINGS = { completed: "Turn ended", aborted: "Turn aborted", rate_limited: "Rate limited" };
const GLYPHS = {
  read: "M6 3h8l4 4v14H6zM9 12h6M9 16h6",
  edit: ICONS.edit,
  run: "M5 7l5 5-5 5M13 17h6",
  search: ICONS.search,
  fetch: "M12 3a9 9 0 100 18 9 9 0 000-18zM3 12h18M12 3c-4 5-4 13 0 18 4-5 4-13 0-18",
  agent: "M6 4v9a4 4 0 004 4h9M15 13l4 4-4 4",
  thinking: "M9 18h6M10 21h4M9 15a6 6 0 116 0z",
  other: "M12 4l7 4v8l-7 4-7-4V8z",
};

const drawn = new WeakMap();

function arrange(items) {
  const rows = [];
  const calls = new Map();
  let colours = {};
  for (const item of items) {
    const siblings = calls.get(item.parent)?.children ?? rows;
    const call = calls.get({ tool_result: item.id, answered: `asked ${item.id}` }[item.type]);
    if (call) call.result = item;
    else if (!STANDING.has(item.type)) {
      const row = { item, children: [], orphan: item.parent && siblings === rows };
      if (item.type === "output") {
        // Where the rows above have been dropped, a line keeps the colours that it had.
        row.colours = colours[item.stream] ?? drawn.get(item)?.colours ?? "";
        colours[item.stream] = inForce(row.colours + item.text);
      } else if (item.type === "turn_ended") colours = { stdout: "", stderr: "" };
      if (item.type === "tool_call") calls.set(item.id, row);
      if (item.question?.kind === "permission") {
        calls.set(`asked ${item.question.id}`, row);
        const above = siblings.at(-1)?.item.summary;
        row.namedAbove = Boolean(above) && item.question.text.endsWith(above);
      }
      if (item.type === "turn_ended" && siblings.at(-1)?.item.type === "usage")
        row.result = siblings.pop().item;
      siblings.push(row);
    }
  }
  return rows;
}

const covers = (item, number) => item?.number <= number && number <= item.last;
const holds = ({ item, result, children }, number) =>
  covers(item, number) || covers(result, number) || children.some((child) => holds(child, number));

/** `children` is a function, so that what is folded away costs nothing. */
function Fold({
  glyph = "other",
  name,
  summary,
  note,
  failed,
  found,
  initially = false,
  children,
}) {
  const [open, setOpen] = useState(initially || found);
  useEffect(() => void (found && setOpen(true)), [found]);
  return (
    <div class={failed ? "fold failed" : "fold"}>
      <button type="button" class="summary" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon path={GLYPHS[glyph] ?? GLYPHS.other} />
        <strong class="clip">{name}</strong>{" "}
        <span class={["thinking", "agent"].includes(glyph) ? "clip" : "clip literal"}>
          {summary}
        </span>
        {(failed || note) && <span class="numbers">{failed ? "failed" : note}</span>}
        <Icon name="chevron" />
      </button>
      {open && <div class="folded">{children()}</div>}
    </div>
  );
}

const Rest = ({ item, complete }) =>
  item.cut > 0 && (
    <button type="button" class="more" onClick={() => complete(item.number)}>
      Show {plural(item.cut, "more character")}
    </button>
  );

const Printed = ({ item, complete, kind = "" }) =>
  item?.text && (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <pre class={`printed ${kind}`} tabIndex={0}>
      {ansi(item.text)}
      <Rest item={item} complete={complete} />
    </pre>
  );

function Call({ row: { item, result, children }, found, shared }) {
  const { edits = [], name, kind, summary } = item;
  const { complete } = shared;
  const steps = children.filter((child) => child.item.type === "tool_call");
  const latest = !result && steps.at(-1)?.item;
  const note = latest
    ? `${latest.name} · step ${steps.length}`
    : steps.length > 0 && plural(steps.length, "step");
  const repeats =
    !found &&
    item.text?.endsWith(`: ${summary}`) &&
    !item.text.includes("\n") &&
    summary.length < 40;
  return (
    <Fold
      glyph={kind}
      name={name}
      summary={summary}
      note={note}
      failed={result?.failed}
      found={found}
      initially={edits.length > 0}
    >
      {() => (
        <>
          {edits.map((edit, index) => (
            <EditDiff key={index} edit={edit} named={edit.path !== summary} whole={found} />
          ))}
          {!(repeats && result) && <Printed item={item} kind="given" complete={complete} />}
          {children.length > 0 && (
            <div class="sub-agent">{children.map((row) => draw(row, shared))}</div>
          )}
          {(!edits.length || result?.failed || found) && (
            <Printed item={result} complete={complete} />
          )}
        </>
      )}
    </Fold>
  );
}

function content(row, found, shared) {
  const { item, result } = row;
  const rest = <Rest item={item} complete={shared.complete} />;
  switch (item.type) {
    case "text":
      return [<Markdown key="text" text={item.text} />, rest];
    case "thinking":
      return (
        <Fold
          glyph="thinking"
          name="Thinking"
          summary={item.text.slice(0, 200).replaceAll("**", "")}
          found={found}
        >
          {() => [<Markdown key="text" text={item.text} />, rest]}
        </Fold>
      );
    case "tool_call":
      return <Call row={row} found={found} shared={shared} />;
    case "tool_result":
      return (
        <Fold name="Result" failed={item.failed} found={found}>
          {() => <Printed item={item} complete={shared.complete} />}
        </Fold>
      );
    case "output":
      return <pre class={item.stream}>{[ansi(row.colours + item.text), rest]}</pre>;
    case "message":
      return [
        <Message key="text" text={item.text} found={found} />,
        rest,
        item.attachments?.map((name) => (
          <span key={name} class="attached clip">
            {name}
          </span>
        )),
      ];
    case "asked":
      return result ? (
        <Decision question={item.question} answer={result.text} namedAbove={row.namedAbove} />
      ) : (
        item.question.text
      );
    case "answered":
      return item.text ?? "The question was withdrawn.";
    case "turn_ended": {
      const cost = result?.cost_usd ? ` · ${money(result.cost_usd)}` : "";

      return (
        <>
          <span>{`${ENDINGS[item.outcome] ?? `Turn ${item.outcome}`} · ${moment(item.at)}${cost}`}</span>
          {item.error && (
            <div class="failure">
              <Explained cause={item.error} />
            </div>
          )}
        </>
      );
    }
    default:
      return [item.text?.trimEnd(), rest];
  }
}

/** Preact skips a node that it has seen, so only changed rows cost anything. */
function draw(row, shared) {
  const { item, result, children, orphan, colours } = row;
  const found = holds(row, shared.found);
  // A question has a row of its own, so the call that put it says nothing more.
  if (item.type === "usage" || (item.kind === "ask" && !result?.failed && !found)) return null;
  const before = drawn.get(item);
  const same =
    before &&
    before.result === result &&
    before.found === found &&
    before.orphan === orphan &&
    before.colours === colours;
  if (same && !children.length) return before.node;
  const node = (
    <div
      key={item.number}
      class={`event ${item.type}${orphan ? " sub-agent" : ""}${found ? " found" : ""}`}
    >
      {content(row, found, shared)}
    </div>
  );
  drawn.set(item, { node, result, found, orphan, colours });
  return node;
}

/** `shared` has the number of the `found` event, and `complete`, which loads what was cut. */
export const drawRows = (items, shared) =>
  arrange(items)
    .map((row) => draw(row, shared))
    .filter(Boolean);
