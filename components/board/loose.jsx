import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { followDrag } from "../kit/hooks.js";
import { Button, Icon } from "../kit/parts.jsx";
import { face, Tick } from "./card.jsx";
import { CARD } from "./geometry.js";

const PAGE = 60;
const INTO_GRAPH = "M4 12h11M11 7l5 5-5 5M20 5v14";

/** Tasks as a list. With `graph`, a handle of the graph beside it, they can be dragged there. */
export function Cards({ cards, places, selected, picked, onOpen, onPick, edits, graph }) {
  const [shown, setShown] = useState(PAGE);
  const [held, setHeld] = useState();
  const list = useRef();
  useLayoutEffect(() => {
    list.current.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [selected]);
  const drag = (event, card) => {
    if (event.button || !graph?.current || event.pointerType === "touch") return;
    const move = ({ clientX, clientY }) => setHeld({ card, at: `${clientX}px ${clientY}px` });
    followDrag(event, move, (now, moved) => {
      setHeld();
      const point = moved && graph.current.pointAt(now);
      if (!point) return;
      const place = [point[0] - CARD.width / 2, point[1] - CARD.height / 2].map(Math.round);
      edits.move({ [card.id]: place });
    });
  };
  const click = (event, id) =>
    event.shiftKey || event.ctrlKey || event.metaKey ? onPick([id]) : onOpen(id);
  return (
    <div class="list" ref={list}>
      {cards.slice(0, shown).map((card) => (
        <div
          key={card.id}
          class={`loose-card ${picked.includes(card.id) ? "picked" : ""}`}
          data-id={card.id}
        >
          <button
            type="button"
            class="task"
            data-state={card.state}
            aria-current={card.id === selected || undefined}
            onClick={(event) => click(event, card.id)}
            onPointerDown={(event) => drag(event, card)}
          >
            {face(card)}
          </button>
          <Tick card={card} picked={picked} onPick={onPick} />
          {!(card.id in places) && !picked.length && (
            <Button kind="quiet enter" label="Add to graph" onClick={() => edits.add([card.id])}>
              <Icon path={INTO_GRAPH} />
            </Button>
          )}
        </div>
      ))}
      {cards.length > shown && <Button onClick={() => setShown(shown + PAGE)}>Show more</Button>}
      {!cards.length && (
        <p class="muted">Tasks with no arrow and no place on the graph wait here.</p>
      )}
      {held && (
        <div class="task held" data-state={held.card.state} style={{ translate: held.at }}>
          {face(held.card)}
        </div>
      )}
    </div>
  );
}
