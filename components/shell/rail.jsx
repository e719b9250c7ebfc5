// The menu: a rail at a desk; a drawer, a top bar and a bottom bar on a phone.
import { Button, Icon } from "../kit/parts.jsx";

const FOLD = "M4 5h16v14H4zM9.500 5v14";
/** The orders at which groups begin: the work, what automates it, tools, and iwf itself at the foot. */
const GROUPS = [-Infinity, 10, 20, 70];

export const ScreenIcon = ({ screen }) => <Icon path={screen.icon} />;

const Entry = ({ title, current, count, hint, onClick, children }) => (
  <button
    type="button"
    class="entry"
    title={title}
    aria-description={count > 0 ? `${count} waiting` : undefined}
    aria-current={current ? "page" : undefined}
    onClick={onClick}
  >
    {children}
    <span class="clip grow name">{title}</span>
    {count > 0 && (
      <span class="badge" aria-hidden="true">
        {count}
      </span>
    )}
    {hint && (
      <span class="shortcut" aria-hidden="true">
        <kbd>{hint}</kbd>
      </span>
    )}
  </button>
);

function entryFor(screen, { current, waiting, go }) {
  return (
    <Entry
      key={screen.key}
      title={screen.title}
      current={screen.key === current}
      count={screen.key === "inbox" && waiting}
      onClick={() => go({ screen: screen.key, task: null, view: null })}
    >
      <ScreenIcon screen={screen} />
    </Entry>
  );
}

export function Rail({ menu, phone, folded, onFold }) {
  const { screens, canAdd, go, search } = menu;
  const groups = GROUPS.map((from, n) =>
    screens.filter(({ order }) => order >= from && !(order >= GROUPS[n + 1])),
  );
  const modifier = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";
  return (
    <nav class={folded ? "rail folded" : "rail"} aria-label="Main">
      <div class="row head">
        <h1 class="brand grow">iwf</h1>
        {!phone && (
          <Button
            kind="quiet"
            label={folded ? "Widen the menu" : "Narrow the menu"}
            onClick={onFold}
          >
            <Icon path={FOLD} />
          </Button>
        )}
      </div>
      {!phone && canAdd && (
        <Button
          kind="primary new"
          icon="plus"
          label="New task"
          onClick={() => go({ dialog: "task" })}
        >
          <span class="name">New task</span>
        </Button>
      )}
      {!phone && (
        <Entry title="Find anything" hint={`${modifier} K`} onClick={search}>
          <Icon name="search" />
        </Entry>
      )}
      {groups.map((group, n) => (
        <div class="group" key={n}>
          {group.map((screen) => entryFor(screen, menu))}
        </div>
      ))}
    </nav>
  );
}

export function ThumbBar({ menu, openDrawer }) {
  const { screens, canAdd, go, search } = menu;
  return (
    <nav class="thumb-bar" aria-label="Shortcuts">
      {screens.slice(0, 2).map((screen) => entryFor(screen, menu))}
      {canAdd && (
        <Button
          kind="primary"
          icon="plus"
          label="New task"
          onClick={() => go({ dialog: "task" })}
        />
      )}
      <Entry title="Find" onClick={search}>
        <Icon name="search" />
      </Entry>
      <Entry title="Menu" onClick={openDrawer}>
        <Icon name="menu" />
      </Entry>
    </nav>
  );
}
