export const CARD = { width: 244, height: 100 };
const HEAD = 6;
const TURN = 36;
const SAMPLES = 10;

export const outlet = ([x, y]) => [x + CARD.width, y + CARD.height / 2];
export const inlet = ([x, y]) => [x - 2, y + CARD.height / 2];

function controls([x0, y0], [x1, y1]) {
  const bend = Math.max(36, Math.min(160, Math.abs(x1 - x0) / 2));
  return { xs: [x0, x0 + bend, x1 - bend, x1], ys: [y0, y0, y1, y1] };
}

/** An arrow that leads back runs between its cards, or below them, rather than behind them. */
function wayBack([x0, y0], [x1, y1]) {
  if (x1 >= x0 - TURN) return null;
  return Math.abs(y1 - y0) > CARD.height ? (y0 + y1) / 2 : Math.max(y0, y1) + CARD.height / 2 + 12;
}

export function curve(from, to) {
  const back = wayBack(from, to);
  if (back !== null) {
    const [[x0, y0], [x1, y1]] = [from, to];
    const [right, left] = [x0 + TURN, x1 - TURN];
    return `M${from}C${[right, y0, right, back, x0, back]}H${x1}C${[left, back, left, y1, to]}`;
  }
  const { xs, ys } = controls(from, to);
  const [start, ...rest] = xs.map((x, n) => `${x} ${ys[n]}`);
  return `M${start}C${rest}`;
}

export const head = ([x, y]) => `M${x - HEAD} ${y - 4.5}L${x} ${y}L${x - HEAD} ${y + 4.5}`;
export const middle = (from, to) => [
  (from[0] + to[0]) / 2,
  wayBack(from, to) ?? (from[1] + to[1]) / 2,
];

/** The same curve as points, for a canvas. */
export function sampled(from, to) {
  const along = ([a, b, c, d]) =>
    Array.from({ length: SAMPLES + 1 }, (_, step) => {
      const [t, u] = [step / SAMPLES, 1 - step / SAMPLES];
      return u * u * u * a + 3 * u * u * t * b + 3 * u * t * t * c + t * t * t * d;
    });
  const { xs, ys } = controls(from, to);
  return { xs: along(xs), ys: along(ys) };
}

/** Whether the box around cards at these places touches the area. */
export function touches({ left, top, right, bottom }, a, b = a) {
  return (
    Math.max(a[0], b[0]) + CARD.width >= left &&
    Math.max(a[1], b[1]) + CARD.height >= top &&
    Math.min(a[0], b[0]) <= right &&
    Math.min(a[1], b[1]) <= bottom
  );
}
