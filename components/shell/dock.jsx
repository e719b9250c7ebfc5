// Tabs that can be dragged to reorder, move and split. Their contents lie side by side in one
// element and are only given boxes, so moving a tab keeps its scroll, its text and its terminal.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { followDrag } from "../kit/hooks.js";
import { Icon } from "../kit/parts.jsx";
import { groupWith, half, measured, placed, replaced, tabsOf } from "./tiles.js";

const EDGE = 0.28;
const ARROWS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const SIDES = { ArrowLeft: "left", ArrowUp: "top", ArrowRight: "right", ArrowDown: "bottom" };

const percent = (fraction) => `${fraction * 100}%`;
const styleOf = ({ x, y, width, height }) => ({
  "--x": percent(x),
  "--y": percent(y),
  "--width": percent(width),
  "--height": percent(height),
});

/** Where a tab would land if it were dropped now. */
function landing(dock, tiles, tab, { clientX, clientY }) {
  const whole = dock.getBoundingClientRect();
  const [x, y] = [(clientX - whole.left) / whole.width, (clientY - whole.top) / whole.height];
  const within = ({ box: b }) => x >= b.x && x <= b.x + b.width && y >= b.y && y <= b.y + b.height;
  const index = tiles.findIndex(within);
  const { node, box } = tiles[index] ?? {};
  const beside = node?.tabs.find((other) => other !== tab);
  if (!beside) return null;
  const strip = dock.querySelectorAll(":scope > .strip")[index];
  if (clientY <= strip.getBoundingClientRect().bottom) {
    const middles = [...strip.querySelectorAll("[role=tab]")].map((element) => {
      const { left, width } = element.getBoundingClientRect();
      return left + width / 2;
    });
    const before = node.tabs.find((other, n) => other !== tab && middles[n] > clientX);
    return { beside, before, box: before ? null : box };
  }
  const [left, top] = [(x - box.x) / box.width, (y - box.y) / box.height];
  const distances = Object.entries({ left, top, right: 1 - left, bottom: 1 - top });
  const [nearest, distance] = distances.reduce((a, b) => (b[1] < a[1] ? b : a));
  const side = distance < EDGE ? nearest : undefined;
  return { beside, side, box: half(box, side) };
}

function Divider({ tile: { node, box, line }, dock, resize }) {
  const size = node.axis === "x" ? "width" : "height";
  const share = (line[node.axis] - box[node.axis]) / box[size];
  const set = (value) => resize(Math.min(0.85, Math.max(0.15, value)));
  const move = ({ clientX, clientY }) => {
    const whole = dock.current.getBoundingClientRect();
    const at = ((node.axis === "x" ? clientX : clientY) - whole[node.axis]) / whole[size];
    set((at - box[node.axis]) / box[size]);
  };
  return (
    <hr
      class={`divider ${node.axis}`}
      style={styleOf(line)}
      tabIndex={0}
      aria-label="Resize"
      aria-orientation={node.axis === "x" ? "vertical" : "horizontal"}
      aria-valuenow={Math.round(share * 100)}
      onPointerDown={(event) => {
        event.preventDefault();
        followDrag(event, move, () => {});
      }}
      onDblClick={() => resize(undefined)}
      onKeyDown={({ key }) => key in ARROWS && set(share + ARROWS[key] * 0.04)}
    />
  );
}

function Tab({ tab, node, drop, label, onPick, onClose, onDrag, onPlace }) {
  const button = useRef();
  const active = node.active === tab;
  useLayoutEffect(() => {
    if (!active) return;
    const list = button.current.parentNode;
    const centre = () => {
      const { offsetLeft, offsetWidth } = button.current;
      list.scrollLeft = offsetLeft - (list.clientWidth - offsetWidth) / 2;
    };
    // The strip has its final width only once the task's next step is drawn beside it.
    const observer = new ResizeObserver(centre);
    observer.observe(list);
    return () => observer.disconnect();
  }, [active]);
  const onKeyDown = (event) => {
    const { key } = event;
    const index = node.tabs.indexOf(tab);
    const beside = node.tabs.find((other) => other !== tab);
    if (key === "Delete") onClose?.(tab);
    else if (!(key in ARROWS) || !beside || event.altKey) return;
    else if (event.shiftKey) onPlace({ beside, side: SIDES[key] });
    else {
      const next = (index + ARROWS[key] + node.tabs.length) % node.tabs.length;
      button.current.parentNode.children[next].focus();
      onPick(node.tabs[next]);
    }
    event.preventDefault();
  };
  return (
    <button
      ref={button}
      type="button"
      role="tab"
      class={drop?.before === tab ? "before" : undefined}
      aria-selected={active}
      tabIndex={active ? 0 : -1}
      onClick={({ target }) => (target.closest(".shut") ? onClose(tab) : onPick(tab))}
      onAuxClick={(event) => event.button === 1 && onClose?.(tab)}
      onPointerDown={onDrag}
      onKeyDown={onKeyDown}
    >
      {label(tab)}
      {onClose && (
        <span class="shut" aria-hidden="true">
          <Icon name="close" />
        </span>
      )}
    </button>
  );
}

/** `label`, `content` and `tools` draw a tab's name, its body, and the end of its strip. */
export function Dock({ kind, name, layout, onChange, usualShare, content, tools, ...tabProps }) {
  const dock = useRef();
  const [drop, setDrop] = useState();
  const tiles = measured(layout, usualShare);
  const groups = tiles.filter(({ line }) => !line);
  const drag = (tab) => (event) => {
    if (event.button || !onChange) return;
    const aim = (now) => landing(dock.current, groups, tab, now);
    const end = (now, moved) => {
      setDrop();
      if (moved && aim(now)) onChange(placed(layout, tab, aim(now)));
    };
    followDrag(event, (now) => setDrop(aim(now) ?? {}), end);
  };
  const boxOf = (tab) => groups.find(({ node }) => node.tabs.includes(tab)).box;
  return (
    <div class={`dock ${kind}`} ref={dock} data-dragging={drop && ""}>
      {groups.map(({ node, box }, index) => (
        <div class="strip" key={index} style={styleOf(box)}>
          <div class="tabs sideways" role="tablist" aria-label={name}>
            {node.tabs.map((tab) => (
              <Tab
                key={tab}
                {...{ tab, node, drop, ...tabProps }}
                onDrag={drag(tab)}
                onPlace={(where) => onChange?.(placed(layout, tab, where))}
              />
            ))}
          </div>
          {tools?.(node, index === groups.length - 1)}
        </div>
      ))}
      {tabsOf(layout)
        .sort()
        .map((tab) => {
          const active = groupWith(layout, tab).active === tab;
          return (
            <div class="tile" key={tab} style={styleOf(boxOf(tab))} hidden={!active}>
              {content(tab, active)}
            </div>
          );
        })}
      {tiles
        .filter(({ line }) => line)
        .map((tile, index) => (
          <Divider
            key={`divider ${index}`}
            tile={tile}
            dock={dock}
            resize={(share) => onChange(replaced(layout, tile.node, { ...tile.node, share }))}
          />
        ))}
      {drop?.box && <div class="landing" style={styleOf(drop.box)} />}
    </div>
  );
}
