// The board's gestures as edits of the engine's graph, with the way back from each.
import { useRef, useState } from "preact/hooks";
import { CARD } from "./geometry.js";

const ROW = CARD.height + 24;
const COLUMN = CARD.width + 72;

export function useEdits(link, nodes, handle) {
  const [undos, setUndos] = useState([]);
  const [ahead, setAhead] = useState(); // places that the server has not yet sent back
  const latest = useRef();
  latest.current = nodes;
  const remember = (undo) => setUndos((old) => [...old, undo]);
  const send = async (fields) => {
    const edit = await link.attempt("board.edit", fields);
    if (edit) remember(() => link.attempt("board.undo", { edit }));
    else setAhead();
    return edit;
  };
  /** The other cards are pinned where they are, so that an edit moves nothing but what it names. */
  const edit = ({ positions, ...rest }) => {
    handle.current?.hold();
    const floating = latest.current.filter(({ saved }) => !saved);
    const pinned = Object.fromEntries(floating.map(({ id, place }) => [id, place]));
    if (positions) setAhead(positions);
    return send({ positions: { ...pinned, ...positions }, ...rest });
  };
  /** The first places below `[x, y]` that no card covers. */
  const vacant = ([x, y], count = 1) => {
    const column = latest.current.filter(({ place }) => Math.abs(place[0] - x) < CARD.width);
    const found = [];
    for (let top = y; found.length < count; top += ROW) {
      if (column.every(({ place }) => Math.abs(place[1] - top) > CARD.height)) found.push([x, top]);
    }
    return found;
  };
  const corner = () =>
    [0, 1].map((axis) => Math.min(0, ...latest.current.map((n) => n.place[axis])));
  const arrow = ({ from, to, on = "merged" }) => ({ source: from, target: to, on });
  return {
    ahead,
    arrived: () => setAhead(),
    remember,
    vacant,
    canUndo: undos.length > 0,
    undo() {
      setUndos(undos.slice(0, -1));
      return undos.at(-1)?.();
    },
    move: (positions) => edit({ positions }),
    add(ids) {
      const places = vacant(corner(), ids.length);
      const floating = latest.current.filter(({ saved }) => !saved).map((n) => [n.id, n.place]);
      return send({
        positions: Object.fromEntries([...floating, ...ids.map((id, n) => [id, places[n]])]),
      });
    },
    chain: (ids) => edit({ link: ids.slice(1).map((to, n) => arrow({ from: ids[n], to })) }),
    unlink: (edge) => edit({ unlink: [arrow(edge)] }),
    retype: (edge, on) => edit({ unlink: [arrow(edge)], link: [arrow({ ...edge, on })] }),
    loosen: (ids) => edit({ loosen: ids }),
    /** Linked cards go back to the layout. Lone ones would turn loose, so they line up above it. */
    tidy(edges) {
      const linked = new Set(edges.flatMap(({ from, to }) => [from, to]));
      const lone = latest.current.filter(({ id }) => !linked.has(id));
      const columns = Math.max(3, Math.ceil(Math.sqrt(lone.length / 2)));
      const lined = lone.map(({ id }, n) => [
        id,
        [(n % columns) * COLUMN, Math.floor(n / columns) * ROW],
      ]);
      return send({
        positions: Object.fromEntries([...[...linked].map((id) => [id, null]), ...lined]),
      });
    },
  };
}
