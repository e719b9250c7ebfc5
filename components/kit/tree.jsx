// A tree of files. Only the rows in sight are drawn.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Icon } from "./parts.jsx";
import { byTouch, useResize } from "./reading.js";

const SPARE_ROWS = 8;

function grow(entries) {
  const root = { children: new Map(), key: "" };
  for (const { path, parts = path.split("/") } of entries) {
    let node = root;
    for (const name of parts.slice(0, -1)) {
      const key = `${node.key}${name}/`;
      if (!node.children.has(key)) node.children.set(key, { name, key, children: new Map() });
      node = node.children.get(key);
    }
    node.children.set(path, { name: parts.at(-1), key: path });
  }
  return root;
}

function flatten(folder, isOpen, foldersFirst, depth = 0, rows = []) {
  const nodes = [...folder.children.values()];
  if (foldersFirst) nodes.sort((a, b) => !a.children - !b.children);
  for (let node of nodes) {
    // A folder that holds nothing but one folder shares its row.
    while (node.children?.size === 1) {
      const [only] = node.children.values();
      if (!only.children) break;
      node = { ...only, name: `${node.name}/${only.name}` };
    }
    const open = node.children && isOpen(node.key);
    rows.push({ key: node.key, name: node.name, depth, open, parent: folder.key });
    if (open) flatten(node, isOpen, foldersFirst, depth + 1, rows);
  }
  return rows;
}

/**
 * `entries` are {path, parts?}. `describe(key)` gives a row's {status, note}; a folder's key ends in
 * a slash. With `folded`, folders come first and start closed.
 */
export function Tree({ label, entries, selected, folded, describe, onOpen }) {
  const box = useRef();
  const [toggled, setToggled] = useState({});
  const [sight, setSight] = useState({ top: 0, height: 900 });
  const [cursor, setCursor] = useState();
  const root = useMemo(() => grow(entries), [entries]);
  const revealed = folded ? selected : null;
  const rows = useMemo(
    () => flatten(root, (key) => toggled[key] ?? (!folded || !!revealed?.startsWith(key)), folded),
    [root, toggled, folded, revealed],
  );
  const pitch = byTouch() ? 42 : 28;
  const measure = () => setSight({ top: box.current.scrollTop, height: box.current.clientHeight });
  useResize(box, measure);
  useLayoutEffect(() => setCursor(selected), [selected]);
  const at = rows.findIndex((row) => row.key === cursor);
  useLayoutEffect(() => {
    const { scrollTop, clientHeight } = box.current;
    if (at < 0 || !clientHeight) return;
    box.current.scrollTop = Math.min(
      at * pitch,
      Math.max(scrollTop, (at + 1) * pitch - clientHeight),
    );
  }, [at, pitch]);

  const choose = (row) => {
    setCursor(row.key);
    if (row.open === undefined) onOpen(row.key);
    else setToggled({ ...toggled, [row.key]: !row.open });
  };
  const onKeyDown = (event) => {
    const row = rows[at];
    const move = (to) => rows[to] && setCursor(rows[to].key);
    const act = {
      ArrowDown: () => move(at + 1),
      ArrowUp: () => move(at - 1),
      Home: () => move(0),
      End: () => move(rows.length - 1),
      ArrowRight: () => (row?.open === false ? choose(row) : move(at + 1)),
      ArrowLeft: () => (row?.open ? choose(row) : row?.parent && setCursor(row.parent)),
      Enter: () => row && choose(row),
    }[event.key];
    if (!act) return;
    event.preventDefault();
    act();
  };
  const first = Math.max(Math.floor(sight.top / pitch) - SPARE_ROWS, 0);
  const shown = rows.slice(first, first + Math.ceil(sight.height / pitch) + 2 * SPARE_ROWS);
  return (
    <div
      class="tree"
      role="tree"
      aria-label={label}
      aria-activedescendant={shown.includes(rows[at]) ? `row-${at}` : undefined}
      tabIndex={0}
      ref={box}
      style={{ "--pitch": `${pitch}px` }}
      onScroll={measure}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: `${rows.length * pitch}px`, paddingTop: `${first * pitch}px` }}>
        {shown.map((row, index) => {
          const { status, note } = describe(row.key);
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree has the keys
            <div
              key={row.key}
              id={`row-${first + index}`}
              role="treeitem"
              class={row.key === cursor ? "cursor" : ""}
              title={row.key}
              aria-level={row.depth + 1}
              aria-expanded={row.open}
              aria-selected={row.key === selected}
              data-status={status}
              style={{ "--depth": row.depth }}
              onClick={() => choose(row)}
            >
              {row.open === undefined ? <span class="mark" /> : <Icon name="chevron" />}
              <span class="name clip grow">{row.name}</span>
              {note}
            </div>
          );
        })}
      </div>
    </div>
  );
}
