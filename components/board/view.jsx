import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useFeed, useLink, useParam } from "../kit/mount.jsx";
import { Button, Counts, Empty, Failed, Loading, money, Slot, StateLabel } from "../kit/parts.jsx";
import { fitted, gestures } from "./camera.js";
import { aimGraph, CARD, drawGraph } from "./graph.js";

export { default as css } from "./view.css";

const READABLE_ZOOM = 0.3;
const LIST_PAGE = 100;

function Card({ card, place, selected }) {
  const link = useLink();
  const open = () => {
    link.act("choose", card.id);
    link.navigate({ task: card.id, view: null });
  };
  return (
    <button
      type="button"
      class="task"
      data-state={card.state}
      aria-current={selected || undefined}
      style={place && { translate: `${place[0]}px ${place[1]}px` }}
      onClick={open}
    >
      <span class="row meta">
        <StateLabel state={card.state} />
        <span class="grow" />
        {card.lines_added + card.lines_removed > 0 && (
          <Counts added={card.lines_added} removed={card.lines_removed} />
        )}
        {card.cost_usd > 0 && <span class="numbers">{money(card.cost_usd)}</span>}
      </span>
      <strong class="clip">{card.title}</strong>
      <span class="clip meta">{card.note || card.runtime}</span>
    </button>
  );
}

function Graph({ cards, places, selected, hidden }) {
  const { model } = useLink();
  const [surface, probe] = [useRef(), useRef()];
  const [size, setSize] = useState();
  const [chosen, setChosen] = useState(); // unset until the user moves: the view then fits
  const [scheme, setScheme] = useState();
  const fit = useMemo(() => size && fitted(places, size), [places, size]);
  const camera = chosen ?? fit;
  const latestFit = useRef();
  latestFit.current = fit;
  const handlers = useMemo(
    () => gestures((to) => setChosen((c) => to(c ?? latestFit.current))),
    [],
  );

  useEffect(() => {
    const observer = new ResizeObserver(([{ contentRect: box }]) => box.width && setSize(box));
    observer.observe(surface.current);
    const dark = matchMedia("(prefers-color-scheme: dark)");
    dark.onchange = () => setScheme(dark.matches);
    return () => observer.disconnect();
  }, [surface]);
  const looks = [...cards.values()].map(({ state }) => state).join();
  useLayoutEffect(() => {
    if (size) drawGraph(model.plot, cards, places, probe.current);
  }, [looks, places, scheme, !size]);
  useLayoutEffect(() => {
    if (camera) aimGraph(model.plot, camera, size, camera.zoom < READABLE_ZOOM);
  }, [model, camera, size]);

  const { x, y, zoom } = camera ?? {};
  const inView = ({ id }) => {
    const [left, top] = [places[id][0] - x, places[id][1] - y];
    const [right, bottom] = [size.width / zoom, size.height / zoom];
    return left > -CARD.width && top > -CARD.height && left < right && top < bottom;
  };
  return (
    <div class="graph" hidden={hidden}>
      <span ref={probe} class="probe" />
      <Slot class="plot" el={model.get_child("plot")} />
      <div class="surface" ref={surface} {...handlers}>
        {zoom >= READABLE_ZOOM && (
          <div class="cards" style={{ transform: `scale(${zoom}) translate(${-x}px, ${-y}px)` }}>
            {[...cards.values()].filter(inView).map((card) => (
              <Card
                key={card.id}
                card={card}
                place={places[card.id]}
                selected={card.id === selected}
              />
            ))}
          </div>
        )}
      </div>
      <Button kind="fit" icon="fit" label="Fit view" onClick={() => setChosen()} />
    </div>
  );
}

function List({ cards }) {
  const [shown, setShown] = useState(LIST_PAGE);
  return (
    <div class="list">
      {[...cards.values()]
        .reverse()
        .slice(0, shown)
        .map((card) => (
          <Card key={card.id} card={card} />
        ))}
      {cards.size > shown && <Button onClick={() => setShown(shown + LIST_PAGE)}>Show more</Button>}
    </div>
  );
}

export default function Board() {
  const [board, setBoard] = useState();
  const [failed, setFailed] = useState();
  const [asList, setAsList] = useState(() => matchMedia("(max-width: 767px)").matches);
  const selected = useParam("task_id");
  const workspace = useParam("workspace");
  useFeed((event, data) => {
    if (event === "failed") setFailed(data);
    if (event !== "update") return;
    setFailed();
    setBoard((old) => {
      const cards = new Map(data.reset ? [] : old.cards);
      for (const card of data.cards) cards.set(card.id, card);
      for (const id of data.removed) cards.delete(id);
      return { cards, places: data.places ?? old.places };
    });
  });
  if (failed) return <Failed error={failed} />;
  if (!board) return <Loading />;
  if (!board.cards.size) {
    return <Empty title="No tasks yet" text="Choose New task, and say what an agent should do." />;
  }
  return (
    <div class="board">
      <Graph key={workspace} {...board} selected={selected} hidden={asList} />
      {asList && <List cards={board.cards} />}
      <Button kind="mode" onClick={() => setAsList(!asList)}>
        {asList ? "Show graph" : "Show list"}
      </Button>
    </div>
  );
}
