import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { usePhone } from "../kit/hooks.js";
import { useLink } from "../kit/mount.jsx";
import { Dialog, Icon, StateLabel } from "../kit/parts.jsx";
import { useAnswer } from "../kit/query.js";
import { viewFor } from "../kit/verbs.jsx";
import { deepQuery } from "./panes.jsx";

const TRANSCRIPT_DELAY_MS = 150;
const keyName = (key) => (key === "Escape" ? "Esc" : key);

/** What the buttons on the page do, so that the palette needs no list of every feature's. */
function buttonsOn(root) {
  const buttons = deepQuery(root, "button.button:enabled").filter(
    (button) => !button.closest("dialog, .item, .node, .loose-card, nav"),
  );
  const named = buttons.map((button) => [button.ariaLabel ?? button.textContent.trim(), button]);
  return [...new Map(named)].map(([title, button]) => ({ title, run: () => button.click() }));
}

export function Palette({ commands, navigate, onClose }) {
  const link = useLink();
  const [query, setQuery] = useState("");
  const [chosen, setChosen] = useState(0);
  const [entered, setEntered] = useState(false);
  const [buttons] = useState(() => buttonsOn(link.el));
  const list = useRef();
  const lead = usePhone() ? 8 : 28; // characters before a match, which must itself stay in sight
  const tasks = useAnswer(query, (text) => link.act("find", text), 0);
  const search = async (text) =>
    text.trim().length < 3 ? [] : (await link.call("log.search", { query: text, limit: 8 })).hits;
  const hits = useAnswer(query, search, TRANSCRIPT_DELAY_MS);

  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const extra = buttons.filter(({ title }) => !commands.some((known) => known.title === title));
  const actions = [...commands, ...(words.length ? extra : [])]
    .filter(({ title }) => words.every((word) => title.toLowerCase().includes(word)))
    .sort((a, b) => (words.length ? a.title.length - b.title.length : 0))
    .slice(0, 7);
  const rows = [
    ...actions.map((action) => ({
      ...action,
      section: "Actions",
      aside: action.key && <kbd>{keyName(action.key)}</kbd>,
    })),
    ...(tasks.data ?? []).map((task) => ({
      section: "Tasks",
      title: task.title,
      aside: <StateLabel state={task.state} />,
      run: () => navigate({ task: task.id, view: viewFor(task) }),
    })),
    ...((!hits.stale && hits.data) || []).map((hit) => ({
      section: "In transcripts",
      title: [
        hit.before.length > lead ? `…${hit.before.slice(-lead)}` : hit.before,
        <mark key="match">{hit.match}</mark>,
        hit.after,
      ],
      aside: <span class="clip muted">{hit.title}</span>,
      run: () => navigate({ task: hit.task, view: "console", event: hit.event }),
    })),
  ];
  const index = Math.min(chosen, rows.length - 1);
  const pick = (row) => {
    list.current.closest("dialog").close();
    onClose();
    row.run();
  };
  useLayoutEffect(() => {
    list.current.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  }, [index]);
  // A quick Enter waits for the answer to what was typed, and never takes an earlier one.
  useEffect(() => {
    if (!entered || (index >= actions.length && tasks.stale) || (index < 0 && hits.stale)) return;
    setEntered(false);
    if (index >= 0) pick(rows[index]);
  });
  const onKeyDown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setChosen((index + step + rows.length) % (rows.length || 1));
    else if (event.key === "Enter" && !event.isComposing) setEntered(true);
    else return;
    event.preventDefault();
  };
  return (
    <div class="palette">
      <Dialog title="Search and commands" onClose={onClose}>
        <label class="row query">
          <Icon name="search" />
          <input
            class="grow"
            role="combobox"
            aria-label="Find an action, a task or transcript text"
            placeholder="Find an action, a task or transcript text"
            aria-expanded="true"
            aria-controls="found"
            aria-activedescendant={index >= 0 ? `found-${index}` : undefined}
            autofocus
            value={query}
            onInput={({ target }) => {
              setQuery(target.value);
              setChosen(0);
            }}
            onKeyDown={onKeyDown}
          />
        </label>
        <div id="found" role="listbox" aria-label="Results" ref={list}>
          {rows.map((row, n) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the field above has the keys
            <div
              key={n}
              id={`found-${n}`}
              role="option"
              tabIndex={-1}
              data-section={row.section !== rows[n - 1]?.section ? row.section : undefined}
              aria-selected={n === index}
              onPointerMove={() => setChosen(n)}
              onClick={() => pick(row)}
            >
              <span class="clip grow">{row.title}</span>
              {row.aside}
            </div>
          ))}
        </div>
        {!rows.length && (
          <p class="muted" role="status">
            {hits.stale ? "Searching…" : (hits.error?.cause ?? "Nothing matches. Try fewer words.")}
          </p>
        )}
      </Dialog>
    </div>
  );
}
