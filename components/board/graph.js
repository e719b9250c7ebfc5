// Draws arrows, and cards too small to read, on the Bokeh graph.
export const CARD = { width: 244, height: 100 };
const SAMPLES = 16;
const HEAD = 6;

function arrow([fromX, fromY], [toX, toY]) {
  const [x0, y0] = [fromX + CARD.width, fromY + CARD.height / 2];
  const [x1, y1] = [toX - 3, toY + CARD.height / 2];
  const bend = Math.max(40, Math.abs(x1 - x0) / 2);
  const curve = (a, b, c, d) =>
    Array.from({ length: SAMPLES + 1 }, (_, step) => {
      const [t, u] = [step / SAMPLES, 1 - step / SAMPLES];
      return u * u * u * a + 3 * u * u * t * b + 3 * u * t * t * c + t * t * t * d;
    });
  return {
    xs: [...curve(x0, x0 + bend, x1 - bend, x1), x1 - HEAD, x1, x1 - HEAD],
    ys: [...curve(y0, y0, y1, y1), y1 - HEAD * 0.7, y1, y1 + HEAD * 0.7],
  };
}

/** The canvas cannot read CSS variables, so each colour is asked of an element. */
function palette(probe) {
  const known = {};
  return (state) => {
    probe.dataset.state = state;
    known[state] ??= getComputedStyle(probe).color;
    return known[state];
  };
}

export function drawGraph(plot, cards, places, probe) {
  const [graph] = plot.renderers;
  const colour = palette(probe);
  const nodes = [...cards.values()];
  const links = nodes.flatMap((to) => to.after.map((from) => [from, to.id]));
  const edges = links.filter(([from]) => cards.has(from));
  const curves = edges.map(([from, to]) => arrow(places[from], places[to]));
  graph.layout_provider.graph_layout = new Map(
    nodes.map(({ id }) => [id, [places[id][0] + CARD.width / 2, places[id][1] + CARD.height / 2]]),
  );
  graph.node_renderer.data_source.data = {
    index: nodes.map(({ id }) => id),
    colour: nodes.map(({ state }) => colour(state)),
  };
  graph.edge_renderer.data_source.data = {
    start: edges.map(([from]) => from),
    end: edges.map(([, to]) => to),
    xs: curves.map(({ xs }) => xs),
    ys: curves.map(({ ys }) => ys),
    colour: edges.map(([from]) => colour(cards.get(from).state === "merged" ? "merged" : "todo")),
  };
}

export function aimGraph(plot, { x, y, zoom }, { width, height }, showNodes) {
  plot.x_range.setv({ start: x, end: x + width / zoom });
  plot.y_range.setv({ start: y + height / zoom, end: y });
  plot.renderers[0].node_renderer.visible = showNodes;
}
