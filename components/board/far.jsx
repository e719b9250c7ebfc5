// From afar, the Bokeh graph draws every card as a block of its state's colour. It is redrawn only
// when the camera rests; meanwhile its picture is moved, which costs nothing.
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { useMedia } from "../kit/hooks.js";
import { useLink, useParam } from "../kit/mount.jsx";
import { Slot } from "../kit/parts.jsx";
import { CARD, inlet, outlet, sampled } from "./geometry.js";

const ARROW_STATES = { met: "merged", flowing: "running" };

/** The canvas cannot read CSS variables, so each colour is asked of an element. */
function palette(probe) {
  const known = {};
  return (state) => {
    if (!known[state]) {
      probe.dataset.state = state;
      known[state] = getComputedStyle(probe).color;
    }
    return known[state];
  };
}

function draw(plot, nodes, edges, colour) {
  const [graph] = plot.renderers;
  const places = new Map(nodes.map(({ id, place }) => [id, place]));
  const curves = edges.map(({ from, to }) =>
    sampled(outlet(places.get(from)), inlet(places.get(to))),
  );
  graph.layout_provider.graph_layout = new Map(
    nodes.map(({ id, place: [x, y] }) => [id, [x + CARD.width / 2, y + CARD.height / 2]]),
  );
  graph.node_renderer.data_source.data = {
    index: nodes.map(({ id }) => id),
    colour: nodes.map(({ state }) => colour(state)),
  };
  graph.edge_renderer.data_source.data = {
    start: edges.map(({ from }) => from),
    end: edges.map(({ to }) => to),
    xs: curves.map(({ xs }) => xs),
    ys: curves.map(({ ys }) => ys),
    colour: edges.map(({ look }) => colour(ARROW_STATES[look] ?? "todo")),
  };
}

export function Far({ nodes, edges, camera, size, moving, wanted }) {
  const link = useLink();
  const plot = useParam("plot");
  const dark = useMedia("(prefers-color-scheme: dark)");
  const [probe, aimed] = [useRef(), useRef()];
  useEffect(() => {
    if (wanted && !plot) link.act("add_plot");
  }, [link, wanted, plot]);
  const shown = wanted && plot;
  const looks = shown && nodes.map(({ state, place }) => state + place).join() + edges.length;
  useLayoutEffect(() => {
    if (shown) draw(plot, nodes, edges, palette(probe.current));
  }, [shown, looks, dark]);

  if (!shown) aimed.current = null;
  else if (!moving || !aimed.current) aimed.current = camera;
  const aim = aimed.current;
  useLayoutEffect(() => {
    if (!aim) return;
    plot.x_range.setv({ start: aim.x, end: aim.x + size.width / aim.zoom });
    plot.y_range.setv({ start: aim.y + size.height / aim.zoom, end: aim.y });
  }, [plot, aim, size]);
  const shift = (axis) => `${(aim[axis] - camera[axis]) * camera.zoom}px`;
  const style = aim
    ? { translate: `${shift("x")} ${shift("y")}`, scale: `${camera.zoom / aim.zoom}` }
    : { visibility: "hidden" };
  return (
    <>
      <span ref={probe} class="probe" />
      {plot && <Slot class="plot" style={style} el={link.model.get_child("plot")} />}
    </>
  );
}
