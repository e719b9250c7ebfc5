// Pan, wheel and pinch. A camera is the board's point at the top left, and a zoom.
import { CARD } from "./graph.js";

const MARGIN = 36;
const DRAG_PIXELS = 4;
const clamp = (zoom, most) => Math.min(most, Math.max(0.05, zoom));

export function fitted(places, { width, height }) {
  const span = (axis, size) => {
    const values = Object.values(places).map((place) => place[axis]);
    const low = values.reduce((a, b) => Math.min(a, b), Infinity);
    return [low, values.reduce((a, b) => Math.max(a, b)) + size - low];
  };
  const [[left, wide], [top, tall]] = [span(0, CARD.width), span(1, CARD.height)];
  const zoom = clamp(Math.min((width - 2 * MARGIN) / wide, (height - 2 * MARGIN) / tall), 1);
  return { x: left + (wide - width / zoom) / 2, y: top + (tall - height / zoom) / 2, zoom };
}

function moved(camera, from, to, factor) {
  const zoom = clamp(camera.zoom * factor, 2);
  const axis = (name) => camera[name] + from[name] / camera.zoom - to[name] / zoom;
  return { x: axis("x"), y: axis("y"), zoom };
}

/** Event handlers for the board's surface. `change` takes a function of the camera. */
export function gestures(change) {
  const pointers = new Map();
  const at = ({ clientX, clientY, currentTarget }) => {
    const box = currentTarget.getBoundingClientRect();
    return { x: clientX - box.left, y: clientY - box.top };
  };
  const lift = ({ pointerId }) => pointers.delete(pointerId);
  return {
    onPointerDown: (event) => pointers.set(event.pointerId, at(event)),
    onPointerUp: lift,
    onPointerCancel: lift,
    onPointerMove(event) {
      const { pointerId, currentTarget: surface } = event;
      const [from, to] = [pointers.get(pointerId), at(event)];
      if (!from || !event.buttons) return lift(event);
      const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
      if (!surface.hasPointerCapture(pointerId) && distance(from, to) < DRAG_PIXELS) return;
      surface.setPointerCapture(pointerId); // which also keeps a drag from clicking a card
      const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
      pointers.set(pointerId, to);
      const middle = (a) => (other ? { x: (a.x + other.x) / 2, y: (a.y + other.y) / 2 } : a);
      const factor = other ? distance(to, other) / (distance(from, other) || 1) : 1;
      change((camera) => moved(camera, middle(from), middle(to), factor));
    },
    onWheel(event) {
      event.preventDefault();
      const point = at(event);
      const zooming = event.ctrlKey || event.metaKey;
      const to = zooming ? point : { x: point.x - event.deltaX, y: point.y - event.deltaY };
      const factor = zooming ? Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100) : 1;
      change((camera) => moved(camera, point, to, factor));
    },
  };
}
