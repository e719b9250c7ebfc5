import { useCallback, useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Select } from "../kit/form.jsx";
import { isTyping, usePhone, useRemembered, useSize } from "../kit/hooks.js";
import { useFeed, useLink, useParam } from "../kit/mount.jsx";
import { Button, Empty, Failed, Icon, Loading } from "../kit/parts.jsx";
import { face, Tick } from "./card.jsx";
import { useEdits } from "./edits.js";
import { Far } from "./far.jsx";
import { Graph, graphCss } from "./graph.jsx";
import { Cards } from "./loose.jsx";
import { Selection } from "./selection.jsx";
import { Toolbar } from "./toolbar.jsx";
import boardCss from "./view.css";

export const css = graphCss + boardCss;

const LIST_BELOW = 420;
const BOTH_FROM = 820;
const FEW_CARDS = 60;
const TIDY = "M4 5h6v5H4zM4 14h6v5H4zM14 5h6v5h-6zM14 14h6v5h-6z";
const WORKING = ["starting", "running", "finishing", "merging"];
const CLOSED = ["merged", "discarded", "done", "skipped"];
const CONDITIONS = { merged: "Once merged", ready: "Once ready", failed: "If it fails" };

function edgesOf(nodes, cards) {
  const look = ({ state }) => {
    if (state === "merged" || state === "done") return "met";
    return WORKING.includes(state) ? "flowing" : "pending";
  };
  return nodes.flatMap((card) =>
    Object.entries(card.after ?? {})
      .filter(([from]) => cards.has(from))
      .map(([from, on]) => ({
        ...{ from, to: card.id, on, label: on === "merged" ? null : on },
        look: on === "failed" ? "pending" : look(cards.get(from)),
      })),
  );
}

const stage = ({ state }) => (CLOSED.includes(state) ? 2 : state === "todo" ? 1 : 0);
const startedFirst = (a, b) => stage(a) - stage(b) || b.created_at - a.created_at;

function ArrowMenu({ edge, target, edits }) {
  return (
    <>
      {target.verbs?.includes("edit") && (
        <Select
          aria-label="Start the next task"
          options={Object.entries(CONDITIONS)}
          value={edge.on}
          onChange={(event) => edits.retype(edge, event.target.value)}
        />
      )}
      <Button kind="quiet danger" onClick={() => edits.unlink(edge)}>
        Delete arrow
      </Button>
    </>
  );
}

function NoTasks({ workspace }) {
  const link = useLink();
  return (
    <Empty
      title="No tasks yet"
      text="Say what an agent should do. With a check, such as your tests, only work that passes it is merged."
    >
      <div class="row">
        <Button kind="primary" onClick={() => link.navigate({ dialog: "task", workspace })}>
          Write the first task
        </Button>
        <Button onClick={() => link.navigate({ screen: "workspaces", workspace })}>
          Set-up and checks
        </Button>
      </div>
    </Empty>
  );
}

function Workspace({ board }) {
  const link = useLink();
  const { cards, places, workspace } = board;
  const [root, handle] = [useRef(), useRef()];
  const width = useSize(root)?.width;
  const phone = usePhone();
  const selected = useParam("task_id");
  const [ticked, setTicked] = useState([]);
  const [side, setSide] = useState();
  const [tidied, setTidied] = useState(0);
  const [collapsed, setCollapsed] = useRemembered("board.collapsed", false);

  const all = useMemo(() => [...cards.values()].sort(startedFirst), [cards]);
  const stored = useMemo(
    () =>
      Object.entries(places)
        .map(([id, place]) => ({ ...cards.get(id), place }))
        .sort((a, b) => a.created_at - b.created_at),
    [cards, places],
  );
  const edits = useEdits(link, stored, handle);
  useEffect(edits.arrived, [places]);
  const nodes = useMemo(
    () =>
      stored.map((node) =>
        edits.ahead?.[node.id] ? { ...node, place: edits.ahead[node.id] } : node,
      ),
    [stored, edits.ahead],
  );
  const edges = useMemo(() => edgesOf(stored, cards), [stored, cards]);
  const loose = all.filter(({ id }) => !(id in places));
  const picked = useMemo(() => ticked.filter((id) => cards.has(id)), [ticked, cards]);
  const onPick = useCallback((ids, only) => {
    const toggled = (old) => [...new Set(old).symmetricDifference(new Set(ids))];
    setTicked(only ? ids : toggled);
  }, []);
  const corner = useCallback((card) => <Tick {...{ card, picked, onPick }} />, [picked, onPick]);
  const onOpen = (id) => {
    link.act("choose", id);
    link.navigate({ task: id, view: null, workspace });
  };
  useEffect(() => {
    if (selected) setSide();
  }, [selected]);

  const onKeyDown = (event) => {
    const id = event.target.closest("[data-id]")?.dataset.id;
    const chord = event.ctrlKey || event.metaKey;
    if (isTyping(event) || event.defaultPrevented) return;
    if (chord && event.key === "z") edits.undo();
    else if (chord && event.key === "a") setTicked([...cards.keys()]);
    else if (event.key === "x" && id && !chord) onPick([id]);
    else if (event.key === "Escape" && picked.length) setTicked([]);
    else return;
    event.preventDefault();
  };

  // Wide: the loose tasks beside the graph. Narrower: a switch. Beside a wide task: a plain list.
  const mode = width >= BOTH_FROM ? "both" : width < LIST_BELOW && !phone ? "list" : "switch";
  const graphFirst = cards.has(selected)
    ? selected in places
    : nodes.length && !(phone && loose.length);
  const onGraph = (side ?? (graphFirst ? "graph" : "loose")) === "graph";
  const listing = { places, selected, picked, onOpen, onPick, edits };
  const graph = (
    <div class="canvas">
      {!nodes.length && (
        <Empty
          title="Plan on the graph"
          text="Add a loose task here, then drag from its right edge to the task that should follow."
        />
      )}
      <Graph
        key={tidied}
        {...{ nodes, edges, picked, onOpen, onPick, corner, handle }}
        selected={selected in places ? [selected] : []}
        focus={nodes.find(({ state }) => !CLOSED.includes(state))?.id}
        card={face}
        onMove={edits.move}
        onLink={(from, to) => edits.chain([from, to])}
        onUnlink={edits.unlink}
        onPort={(id) => link.navigate({ dialog: "task", workspace, after: id })}
        arrowMenu={(edge) => <ArrowMenu edge={edge} target={cards.get(edge.to)} edits={edits} />}
        far={
          nodes.length > FEW_CARDS
            ? (view) => <Far nodes={nodes} edges={edges} {...view} />
            : undefined
        }
        tools={
          <Button
            kind="quiet"
            label="Tidy the layout"
            onClick={() => edits.tidy(edges).then(() => setTidied(tidied + 1))}
          >
            <Icon path={TIDY} />
          </Button>
        }
      />
    </div>
  );
  const bodies = {
    list: () => <Cards cards={all} {...listing} />,
    switch: () => (onGraph ? graph : <Cards cards={loose} {...listing} />),
    both: () => (
      <>
        <section
          class={`loose ${collapsed || !loose.length ? "collapsed" : nodes.length ? "" : "wide"}`}
          aria-label="Loose tasks"
        >
          <button
            type="button"
            class="row heading"
            aria-expanded={!collapsed && loose.length > 0}
            onClick={() => setCollapsed(!collapsed && loose.length > 0)}
          >
            <Icon name="chevron" />
            Loose tasks <span class="muted numbers">{loose.length}</span>
          </button>
          {!collapsed && loose.length > 0 && <Cards cards={loose} {...listing} graph={handle} />}
        </section>
        {graph}
      </>
    ),
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears the keys of what is inside
    <div class="board" ref={root} tabIndex={-1} onKeyDown={onKeyDown}>
      <Toolbar board={board} edits={edits} />
      <div class="body">
        {cards.size ? (
          width && bodies[mode]()
        ) : board.hidden ? (
          <Empty title="All done" text="Older work is hidden. The filter above brings it back." />
        ) : (
          <NoTasks workspace={workspace} />
        )}
        {mode === "switch" && cards.size > 0 && (
          <div class="switch row">
            <button type="button" aria-pressed={!onGraph} onClick={() => setSide("loose")}>
              Loose ({loose.length})
            </button>
            <button type="button" aria-pressed={onGraph} onClick={() => setSide("graph")}>
              Graph
            </button>
          </div>
        )}
        {picked.length > 0 && (
          <Selection
            cards={picked.map((id) => cards.get(id))}
            {...{ places, workspace, edits }}
            clear={() => {
              setTicked([]);
              root.current.focus();
            }}
          />
        )}
      </div>
    </div>
  );
}

export default function Board() {
  const [board, setBoard] = useState();
  const [failed, setFailed] = useState();
  useFeed((event, data) => {
    if (event === "failed") setFailed(data);
    if (event !== "update") return;
    setFailed();
    setBoard((old) => {
      const cards = new Map(data.reset ? [] : old.cards);
      for (const card of data.cards) cards.set(card.id, card);
      for (const id of data.removed) cards.delete(id);
      return { ...data, cards, places: data.places ?? old.places };
    });
  });
  if (failed) return <Failed error={failed} />;
  return board ? <Workspace key={board.workspace} board={board} /> : <Loading />;
}
