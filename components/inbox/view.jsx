import { useLayoutEffect, useRef } from "preact/hooks";
import { Cost, Elapsed, Silence } from "../kit/facts.jsx";
import { isTyping } from "../kit/hooks.js";
import { useLink, useParam, usePushed } from "../kit/mount.jsx";
import { Button, Failed, Icon, Loading, StateLabel } from "../kit/parts.jsx";
import { Item, useOpen } from "./item.jsx";

export { default as css } from "./view.css";

const PAGE = 50;
const STEPS = { ArrowDown: 1, ArrowUp: -1 };

function Running({ task, selected }) {
  return (
    <button
      type="button"
      class="running"
      aria-current={selected || undefined}
      onClick={useOpen(task)}
    >
      <StateLabel state={task.state} />
      <strong class="clip">{task.title}</strong>
      <span class="clip doing">
        <Silence task={task} /> {task.activity ?? task.waits_for ?? task.workspace}
      </span>
      <span class="row figures">
        <Cost task={task} />
        <Elapsed since={task.changed_at} />
      </span>
    </button>
  );
}

/** When the item that had the focus is dealt with, the one that takes its place gets it. */
function useNextInLine(list, items) {
  const last = useRef();
  useLayoutEffect(() => {
    if (!last.current || last.current.item.isConnected) return;
    const titles = list.current?.querySelectorAll(".open") ?? [];
    const elsewhere = document.activeElement !== document.body;
    if (!elsewhere) titles[Math.min(last.current.index, titles.length - 1)]?.focus();
    last.current = null;
  }, [list, items]);
  return ({ target }) => {
    const item = target.closest(".item");
    last.current = item && { item, index: [...item.parentNode.children].indexOf(item) };
  };
}

function onKeyDown(event) {
  if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
  const item = event.target.closest(".item");
  if (event.key in STEPS) {
    const rows = [...event.currentTarget.querySelectorAll(".item, .running")];
    const next = rows[rows.indexOf(item ?? event.target) + STEPS[event.key]];
    (next?.querySelector(".open") ?? next)?.focus();
  } else if (/^[1-9]$/.test(event.key) && item?.querySelector(".decisions").offsetParent) {
    if (!event.repeat) item.querySelectorAll(".option")[event.key - 1]?.click();
  } else return;
  event.preventDefault();
}

/** The second half of a double click would land on the next item's answer. */
function ignoreRepeatedClick(event) {
  if (event.detail > 1 && event.target.closest(".option")) event.stopPropagation();
}

export default function Inbox() {
  const { model } = useLink();
  const { inbox, failed } = usePushed();
  const selected = useParam("task_id");
  const list = useRef();
  useLayoutEffect(() => {
    list.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [selected]);
  const noteFocus = useNextInLine(list, inbox?.items);
  if (failed) return <Failed error={failed} />;
  if (!inbox) return <Loading />;

  const { items, total, running, running_total: runningTotal } = inbox;
  const many = new Set([...items.map(({ task }) => task), ...running].map((t) => t.workspace));
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only relays keys to its buttons
    <div class="inbox" ref={list} onKeyDown={onKeyDown} onFocusIn={noteFocus}>
      <section aria-label="Needs you">
        {total > 0 ? (
          <h2>
            Needs you <span class="muted numbers">{total}</span>
          </h2>
        ) : (
          <div class="clear">
            <Icon name="check" />
            <h2>Nothing needs you</h2>
            <p class="muted">
              {running.length
                ? "Questions and reviews will arrive here."
                : "No agent is working. Choose New task to start one."}
            </p>
          </div>
        )}
        <div class="items" onClickCapture={ignoreRepeatedClick}>
          {items.map((item) => (
            <Item
              key={item.task.id}
              item={item}
              selected={item.task.id === selected}
              many={many.size > 1}
            />
          ))}
        </div>
      </section>
      {running.length > 0 && (
        <section aria-label="Running">
          <h2>
            Running <span class="muted numbers">{runningTotal}</span>
          </h2>
          <div class="card rows">
            {running.map((task) => (
              <Running key={task.id} task={task} selected={task.id === selected} />
            ))}
          </div>
        </section>
      )}
      {(total > items.length || runningTotal > running.length) && (
        <Button
          onClick={() => {
            model.limit += PAGE;
          }}
        >
          Show more
        </Button>
      )}
    </div>
  );
}
