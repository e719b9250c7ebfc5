// A layout is a group of tabs, {tabs, active}, or two layouts split, {axis, parts, share}.

const WHOLE = { x: 0, y: 0, width: 1, height: 1 };
const SIZE = { x: "width", y: "height" };

export const group = (tabs, active = tabs[0]) => ({ tabs, active });
export const groupsOf = (node) => (node.parts ? node.parts.flatMap(groupsOf) : [node]);
export const tabsOf = (node) => groupsOf(node).flatMap(({ tabs }) => tabs);
export const groupWith = (node, tab) => groupsOf(node).find(({ tabs }) => tabs.includes(tab));

export function isLayout(node) {
  if (node?.parts)
    return node.axis in SIZE && node.parts.length === 2 && node.parts.every(isLayout);
  return Array.isArray(node?.tabs) && node.tabs.every((tab) => typeof tab === "string");
}

export function replaced(node, old, fresh) {
  if (node === old) return fresh;
  return node.parts ? { ...node, parts: node.parts.map((p) => replaced(p, old, fresh)) } : node;
}

/** Only the tabs that pass. A group that is left empty gives its room to its neighbour. */
export function filtered(node, keep) {
  if (node.parts) {
    const parts = node.parts.map((part) => filtered(part, keep));
    const left = parts.filter((part) => tabsOf(part).length);
    return left.length === 2 ? { ...node, parts } : (left[0] ?? parts[0]);
  }
  const tabs = node.tabs.filter(keep);
  const near = tabs[Math.max(0, Math.min(node.tabs.indexOf(node.active), tabs.length) - 1)];
  return group(tabs, tabs.includes(node.active) ? node.active : near);
}

export const without = (node, tab) => filtered(node, (other) => other !== tab);

export function shown(node, tab) {
  const home = groupWith(node, tab);
  return home && home.active !== tab ? replaced(node, home, group(home.tabs, tab)) : node;
}

export function renamed(node, tab, name) {
  const home = groupWith(node, tab);
  const tabs = home.tabs.map((other) => (other === tab ? name : other));
  return replaced(node, home, group(tabs, name));
}

/** Puts `tab` in the group of `beside`, before the tab `before`, or on that group's `side`. */
export function placed(node, tab, { beside, side, before }) {
  const rest = without(node, tab);
  const home = groupWith(rest, beside) ?? groupsOf(rest)[0];
  if (side && home.tabs.length) {
    const parts = side === "left" || side === "top" ? [group([tab]), home] : [home, group([tab])];
    return replaced(rest, home, { axis: side === "left" || side === "right" ? "x" : "y", parts });
  }
  const at = home.tabs.includes(before) ? home.tabs.indexOf(before) : home.tabs.length;
  return replaced(rest, home, group(home.tabs.toSpliced(at, 0, tab), tab));
}

/** Each group's and each split's box, in fractions. `usual` shares a split that was never dragged. */
export function measured(node, usual, box = WHOLE) {
  if (!node.parts) return [{ node, box }];
  const { axis } = node;
  const size = SIZE[axis];
  const first = box[size] * (node.share ?? usual(node));
  const second = { ...box, [axis]: box[axis] + first, [size]: box[size] - first };
  return [
    ...measured(node.parts[0], usual, { ...box, [size]: first }),
    { node, box, line: { ...second, [size]: 0 } },
    ...measured(node.parts[1], usual, second),
  ];
}

export function half(box, side) {
  if (!side) return box;
  const axis = side === "left" || side === "right" ? "x" : "y";
  const size = box[SIZE[axis]] / 2;
  const far = side === "right" || side === "bottom";
  return { ...box, [SIZE[axis]]: size, [axis]: box[axis] + (far ? size : 0) };
}
