// Pan, wheel and pinch. A camera is the graph's point at the top left, and a zoom.
import { CARD } from "./geometry.js";

const MARGIN = 32;
const DRAG_PIXELS = 4;
const LEGIBLE_ZOOM = 0.8;
const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

function spans(nodes) {
  return [CARD.width, CARD.height].map((size, axis) => {
    const values = nodes.length ? nodes.map(({ place }) => place[axis]) : [0];
    const low = values.reduce((a, b) => Math.min(a, b));
    return [low, values.reduce((a, b) => Math.max(a, b)) + size - low];
  });
}

export function fitted(nodes, { width, height }, leastZoom = 0.02) {
  const [[left, wide], [top, tall]] = spans(nodes);
  const most = Math.min((width - 2 * MARGIN) / wide, (height - 2 * MARGIN) / tall);
  const zoom = clamp(most, leastZoom, 1);
  return { x: left + (wide - width / zoom) / 2, y: top + (tall - height / zoom) / 2, zoom };
}

/** The least move that brings a card wholly into view. */
export function including(camera, [x, y], { width, height }) {
  const margin = MARGIN / camera.zoom;
  const axis = (now, at, card, view) =>
    clamp(now, at + card + margin - view / camera.zoom, at - margin);
  return {
    ...camera,
    x: axis(camera.x, x, CARD.width, width),
    y: axis(camera.y, y, CARD.height, height),
  };
}

/** The whole graph if its cards can be read that small, and otherwise the part around `focus`. */
export function opening(nodes, size, focus) {
  const camera = fitted(nodes, size, LEGIBLE_ZOOM);
  const [[left], [top]] = spans(nodes);
  const margin = MARGIN / camera.zoom;
  const corner = {
    ...camera,
    x: Math.min(camera.x, left - margin),
    y: Math.min(camera.y, top - margin),
  };
  return focus ? including(corner, focus.place, size) : corner;
}

export function moved(camera, from, to, factor) {
  const zoom = clamp(camera.zoom * factor, 0.02, 2);
  const axis = (name) => camera[name] + from[name] / camera.zoom - to[name] / zoom;
  return { x: axis("x"), y: axis("y"), zoom };
}

/** Event handlers for the graph's surface. `change` takes a function of the camera. */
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
      if (!pointers.has(pointerId) || !event.buttons) return lift(event);
      const [from, to] = [pointers.get(pointerId), at(event)];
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
      const factor = zooming ? Math.exp(-clamp(event.deltaY, -30, 30) / 100) : 1;
      change((camera) => moved(camera, point, to, factor));
    },
  };
}
