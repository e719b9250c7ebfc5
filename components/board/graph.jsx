// Cards and arrows that pan and zoom. Only those near the view are drawn.
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { followDrag, useSize } from "../kit/hooks.js";
import { Button, Icon, StateLabel } from "../kit/parts.jsx";
import { Arrows, arrowKey } from "./arrows.jsx";
import { fitted, gestures, including, moved, opening } from "./camera.js";
import { inlet, middle, outlet, touches } from "./geometry.js";

export { default as graphCss } from "./graph.css";

const CARDS_FROM_ZOOM = 0.4;
const STEP = 400;
const GRID = 4;
const REST_MS = 150;
const NONE = [];

const plainCard = ({ state, title, note }) => (
  <>
    {state && <StateLabel state={state} />}
    <strong class="clip">{title}</strong>
    <span class="clip meta">{note}</span>
  </>
);
const at = ([x, y]) => ({ translate: `${x}px ${y}px` });
const snapped = (value) => Math.round(value / GRID) * GRID;

/** The camera, which follows the graph until the user moves it, and whether it is moving. */
function useCamera(nodes, size, focus) {
  const [chosen, setChosen] = useState();
  const [moving, setMoving] = useState(false);
  const usual = useMemo(() => size && opening(nodes, size, focus), [nodes, size, focus]);
  const latest = useRef();
  latest.current = chosen ?? usual;
  const change = useMemo(() => {
    let timer;
    return (to) => {
      latest.current = to(latest.current);
      setChosen(latest.current);
      setMoving(true);
      clearTimeout(timer);
      timer = setTimeout(setMoving, REST_MS, false);
    };
  }, []);
  useLayoutEffect(() => {
    if (focus && size) setChosen((camera) => camera && including(camera, focus.place, size));
  }, [focus?.id, size]);
  return [latest.current, change, moving];
}

/**
 * `nodes` are {id, place, state, title, note}, and `edges` are {from, to, look, label}, where the
 * look is pending, flowing or met. `selected` and `picked` are ids: the open ones, and those ticked.
 * `card` draws a node's inside, `corner` what lies over it, and `far` the whole when zoomed out.
 * Without `onMove`, `onLink`, `onPick` or `arrowMenu`, that gesture is off. `handle` is a ref that
 * gets `pointAt(event)`: the graph's point under a pointer, or null.
 */
export function Graph({ nodes, edges, selected = NONE, picked = NONE, card = plainCard, ...on }) {
  const { onOpen, onPick, onMove, onLink, onPort, arrowMenu, corner, far, handle, tools } = on;
  const surface = useRef();
  const size = useSize(surface);
  const byId = useMemo(() => new Map(nodes.map((node) => [node.id, node])), [nodes]);
  const [camera, change, moving] = useCamera(nodes, size, byId.get(selected[0] ?? on.focus));
  const handlers = useMemo(() => gestures(change), [change]);
  const [drag, setDrag] = useState();
  const [arrow, setArrow] = useState();

  const live = useRef();
  const pointAt = ({ clientX, clientY }) => {
    const { left, top } = surface.current.getBoundingClientRect();
    const { x, y, zoom } = live.current.camera;
    return [x + (clientX - left) / zoom, y + (clientY - top) / zoom];
  };
  live.current = { camera, nodes, picked, onOpen, onPick, onMove, onLink, onPort };
  const viewed = ({ x, y, zoom }) => ({
    left: x,
    top: y,
    right: x + size.width / zoom,
    bottom: y + size.height / zoom,
  });
  if (handle) {
    const inside = ([x, y], v) => x > v.left && x < v.right && y > v.top && y < v.bottom;
    handle.current = {
      pointAt: (event) => (inside(pointAt(event), viewed(camera)) ? pointAt(event) : null),
      hold: () => change((now) => now),
    };
  }

  /** `shape(from, to)` describes the drag while it lasts, and `drop` gets its last description. */
  const begin = (event, shape, drop) => {
    if (event.button) return;
    event.stopPropagation();
    const from = pointAt(event);
    const move = (now) => {
      change((still) => still);
      setDrag(shape(from, pointAt(now)));
    };
    followDrag(event, move, async (now, hasMoved) => {
      // Cards stay where they were dropped until the server has answered.
      if (hasMoved) await drop(shape(from, pointAt(now)));
      setDrag();
    });
  };
  const dragCards = (event, id) => {
    const { picked, nodes, onMove } = live.current;
    // A finger pans from anywhere, unless it starts on a card that it has ticked.
    if (!onMove || (event.pointerType === "touch" && onPick && !picked.includes(id))) return;
    const held = nodes.filter((n) => (picked.includes(id) ? picked.includes(n.id) : n.id === id));
    const shape = (from, to) => {
      const shift = ({ place }) => place.map((value, n) => snapped(value + to[n] - from[n]));
      return { places: Object.fromEntries(held.map((node) => [node.id, shift(node)])) };
    };
    begin(event, shape, ({ places }) => live.current.onMove(places));
  };
  const within = ([x0, y0], [x1, y1]) => {
    const [left, right, top, bottom] = [
      Math.min(x0, x1),
      Math.max(x0, x1),
      Math.min(y0, y1),
      Math.max(y0, y1),
    ];
    const area = { left, top, right, bottom };
    return { area, ids: live.current.nodes.filter((n) => touches(area, n.place)).map((n) => n.id) };
  };
  const dragArrow = (event, { id, place }) => {
    const shape = (_, to) => ({
      draft: { from: outlet(place), to },
      over: within(to, to).ids.at(-1),
    });
    begin(event, shape, ({ over }) => over && over !== id && live.current.onLink(id, over));
  };
  const onPointerDown = (event) => {
    if (event.shiftKey && onPick) begin(event, within, ({ ids }) => live.current.onPick(ids, true));
    else handlers.onPointerDown(event);
  };
  const onFocusIn = ({ target }) => {
    const node = target.matches(":focus-visible") && byId.get(target.closest(".node")?.dataset.id);
    if (node) change((now) => including(now, node.place, size));
  };

  // The drawn area grows in steps, so most frames of a pan change one transform and nothing else.
  const near = camera && (camera.zoom >= CARDS_FROM_ZOOM || !far);
  const view = near ? Object.values(viewed(camera)) : [0, 0, 0, 0];
  const [left, top, right, bottom] = view.map(
    (v, n) => (n < 2 ? Math.floor : Math.ceil)(v / STEP) * STEP,
  );
  const area = { left, top, right, bottom };
  const placeOf = (id) => drag?.places?.[id] ?? byId.get(id).place;
  const ends = (edge) => [placeOf(edge.from), placeOf(edge.to)];
  const faces = useMemo(() => new Map(), [card, corner, nodes]);
  const drawn = useMemo(() => {
    if (!near) return null;
    const visible = nodes.filter(({ id }) => touches(area, placeOf(id)));
    const known = edges.filter(({ from, to }) => byId.has(from) && byId.has(to));
    const click = (event, id) => {
      const { onOpen, onPick } = live.current;
      if (onPick && (event.shiftKey || event.ctrlKey || event.metaKey)) onPick([id]);
      else onOpen?.(id);
    };
    return (
      <>
        <Arrows
          edges={known.filter((edge) => touches(area, ...ends(edge)))}
          ends={ends}
          titleOf={(id) => byId.get(id).title}
          chosen={arrow}
          onChoose={arrowMenu && setArrow}
          draft={drag?.draft}
        />
        {visible.map((node) => {
          const { id } = node;
          if (!faces.has(id)) faces.set(id, [card(node), corner?.(node)]);
          const marked = picked.includes(id) || drag?.over === id || drag?.ids?.includes(id);
          return (
            <div
              key={id}
              class={marked ? "node picked" : "node"}
              data-id={id}
              style={at(placeOf(id))}
            >
              <button
                type="button"
                class="task"
                data-state={node.state}
                aria-current={selected.includes(id) || undefined}
                onClick={(event) => click(event, id)}
                onPointerDown={(event) => dragCards(event, id)}
              >
                {faces.get(id)[0]}
              </button>
              {faces.get(id)[1]}
              {onLink && (
                <span
                  class="port"
                  aria-hidden="true"
                  title="Drag to a task that should come next"
                  onPointerDown={(event) => dragArrow(event, node)}
                  onClick={() => live.current.onPort?.(id)}
                >
                  <Icon name="plus" />
                </span>
              )}
            </div>
          );
        })}
      </>
    );
  }, [near, left, top, right, bottom, faces, edges, drag, arrow, selected.join(), picked]);

  const chosen = edges.find((e) => arrowKey(e) === arrow && byId.has(e.from) && byId.has(e.to));
  useEffect(() => {
    if (!chosen) setArrow();
  }, [chosen]);
  const onScreen = ([x, y]) => [(x - camera.x) * camera.zoom, (y - camera.y) * camera.zoom];
  const zoomBy = (factor) => () => {
    const centre = { x: size.width / 2, y: size.height / 2 };
    change((now) => moved(now, centre, centre, factor));
  };
  const onKeyDown = (event) => {
    if (!chosen) return;
    if (event.key === "Escape") setArrow();
    else if (event.key !== "Delete" && event.key !== "Backspace") return;
    else on.onUnlink?.(chosen);
    event.preventDefault();
  };
  const transform = camera && `scale(${camera.zoom}) translate(${-camera.x}px, ${-camera.y}px)`;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: these come from the buttons inside
    <div class="graph" onKeyDown={onKeyDown} onFocusIn={onFocusIn}>
      {camera && far?.({ camera, size, moving, wanted: camera.zoom < CARDS_FROM_ZOOM })}
      {/* biome-ignore lint/a11y: the keyboard has Escape and the zoom buttons for these */}
      <div
        class="surface"
        ref={surface}
        {...handlers}
        onPointerDown={onPointerDown}
        onClick={(event) => {
          if (!event.target.closest(".arrow")) setArrow();
          const [id] = near ? [] : within(pointAt(event), pointAt(event)).ids;
          if (id) change(() => fitted([byId.get(id)], size));
        }}
      >
        <div class="cards" style={{ transform, willChange: moving && !drag ? "transform" : "" }}>
          {drawn}
        </div>
      </div>
      {drag?.area && (
        <div
          class="marquee"
          style={{
            ...at(onScreen([drag.area.left, drag.area.top])),
            width: `${(drag.area.right - drag.area.left) * camera.zoom}px`,
            height: `${(drag.area.bottom - drag.area.top) * camera.zoom}px`,
          }}
        />
      )}
      {chosen && near && (
        <div
          class="arrow-menu row"
          style={at(onScreen(middle(outlet(ends(chosen)[0]), inlet(ends(chosen)[1]))))}
        >
          {arrowMenu(chosen)}
        </div>
      )}
      <div class="graph-tools row">
        {tools}
        <Button kind="quiet zoom" label="Zoom out" icon="minus" onClick={zoomBy(0.75)} />
        <Button kind="quiet zoom" icon="plus" label="Zoom in" onClick={zoomBy(1 / 0.75)} />
        <Button
          kind="quiet"
          icon="fit"
          label="Fit view"
          onClick={() => change(() => fitted(nodes, size))}
        />
      </div>
    </div>
  );
}
