import BoardActions from "additions:board_actions";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useRemembered } from "../kit/hooks.js";
import { useLink } from "../kit/mount.jsx";
import { Button, Icon } from "../kit/parts.jsx";
import { useResize } from "../kit/reading.js";

const UNDO = "M9 14L4 9l5-5M4 9h10a6 6 0 010 12h-3";
const FILTER = "M4 6h16M7 12h10M10 18h4";
const PERIODS = [
  [0, "Open work"],
  [24, "Last day"],
  [168, "Last week"],
  ["", "All work"],
];

function Filter({ hidden }) {
  const { model } = useLink();
  const [hours, setHours] = useRemembered("board.hours", null);
  useLayoutEffect(() => {
    if (hours !== null) model.closed_hours = hours === "" ? null : +hours;
  }, [model, hours]);
  return (
    <label class="filter row" title="How long merged and discarded tasks stay on the board">
      <Icon path={FILTER} />
      <select
        aria-label="Show merged work of"
        value={hours ?? model.closed_hours ?? ""}
        onChange={({ target }) => setHours(target.value)}
      >
        {PERIODS.map(([value, name]) => (
          <option key={name} value={value}>
            {name}
          </option>
        ))}
      </select>
      {hidden > 0 && <span class="numbers hidden-count">{hidden} hidden</span>}
    </label>
  );
}

export function Toolbar({ board: { workspace, workspaces, hidden }, edits }) {
  const link = useLink();
  const chips = useRef();
  const centre = () => {
    const { offsetLeft = 0, offsetWidth = 0 } = chips.current.querySelector("[aria-current]") ?? {};
    chips.current.scrollLeft =
      offsetLeft - Math.max(0, chips.current.clientWidth - offsetWidth) / 2;
  };
  useResize(chips, centre);
  useLayoutEffect(centre, [workspace]);
  const choose = (name) => {
    link.act("switch", name);
    link.navigate({ workspace: name, task: null, view: null });
  };
  return (
    <header class="toolbar row">
      <nav class="chips row sideways" aria-label="Boards" ref={chips}>
        {workspaces.map((name) => (
          <button
            type="button"
            key={name}
            class="chip clip"
            aria-current={name === workspace || undefined}
            onClick={() => choose(name)}
          >
            {name}
          </button>
        ))}
      </nav>
      <div class="row board-actions">
        <BoardActions workspace={workspace} />
      </div>
      <Filter hidden={hidden} />
      <Button kind="quiet" label="Undo" disabled={!edits.canUndo} onClick={edits.undo}>
        <Icon path={UNDO} />
      </Button>
    </header>
  );
}
