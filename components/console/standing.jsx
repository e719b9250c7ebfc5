// What stands above the composer: the to-do list, sub-agents, and messages that wait.
import { useLink } from "../kit/mount.jsx";
import { Button, Icon } from "../kit/parts.jsx";

const LAMPS = { in_progress: "running", running: "running", completed: "done", failed: "failed" };
const NEARLY_FULL = 0.8;

function List({ name, entries }) {
  if (!entries?.length) return null;
  const done = entries.filter(({ status }) => status === "completed").length;
  const current = entries.find(({ status }) => LAMPS[status] === "running");
  return (
    <details class="standing">
      <summary class="row">
        <Icon name="chevron" />
        <strong>{name}</strong>
        <span class="numbers muted">{`${done} of ${entries.length}`}</span>
        <span class="clip grow muted">{current?.text}</span>
      </summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <ul tabIndex={0}>
        {entries.map(({ text, status = "pending" }, index) => (
          <li key={index} class={status}>
            <span
              class="state"
              role="img"
              aria-label={status.replace("_", " ")}
              data-state={LAMPS[status] ?? "todo"}
            />
            {text}
          </li>
        ))}
      </ul>
    </details>
  );
}

export function Standing({ standing: { todos, subagents } }) {
  const helpers = subagents?.agents.map(({ name, status, activity }) => ({
    status,
    text: activity ? `${name}: ${activity}` : name,
  }));
  return (
    <>
      <List name="To do" entries={todos?.items} />
      <List name="Sub-agents" entries={helpers} />
    </>
  );
}

export function ContextUse({ context }) {
  if (!context || (!context.size && context.used < 1000)) return null;
  const { used, size } = context;
  const share = size ? used / size : 0;
  const title = `${used.toLocaleString()}${size ? ` of ${size.toLocaleString()}` : ""} tokens of context in use`;
  return (
    <span
      class={share > NEARLY_FULL ? "context full" : "context"}
      title={title}
      style={{ "--share": share }}
    >
      {size ? `${Math.round(share * 100)}%` : `${Math.round(used / 1000)}k`}
      <span class="wide-only"> of context</span>
    </span>
  );
}

/** `takeBack` gets the text of a message that was withdrawn. */
export function Queue({ task: { id, queue }, takeBack }) {
  const link = useLink();
  const withdraw = async (message) => {
    const withdrawn = await link.attempt("task.withdraw", { id, message });
    if (withdrawn) takeBack(withdrawn.text);
  };
  return (
    queue.length > 0 && (
      <ul class="queue" aria-label="Queued messages">
        {queue.map(({ id: message, text, sent, follow_up }) => (
          <li key={message} class="row">
            <span class="tag">{sent ? "Sent" : follow_up ? "After this turn" : "Queued"}</span>
            <span class="clip grow">{text.slice(0, 300)}</span>
            {!sent && (
              <Button kind="quiet" onClick={() => withdraw(message)}>
                Withdraw
              </Button>
            )}
          </li>
        ))}
      </ul>
    )
  );
}
