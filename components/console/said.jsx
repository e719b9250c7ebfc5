// What the person said: messages, and decisions on permissions.
import { useState } from "preact/hooks";
import { Icon } from "../kit/parts.jsx";

const LINES_SHOWN = 12;
const FENCED = /^(`{3,}).*\n([\s\S]*?)(?:\n\1$\n?|(?![\s\S]))/m;

/** As it was typed, but for fenced code. A long one is folded, unless it holds what was sought. */
export function Message({ text, found }) {
  const [whole, setWhole] = useState(false);
  const lines = text.trimEnd().split("\n");
  const folded = !whole && !found && lines.length > 1.5 * LINES_SHOWN;
  // Splitting gives prose, a fence, code, prose, and so on.
  const parts = (folded ? lines.slice(0, LINES_SHOWN) : lines).join("\n").split(FENCED);
  return (
    <>
      {parts.map((part, n) => [part, null, <pre key={n}>{part}</pre>][n % 3])}
      {folded && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          Show all {lines.length.toLocaleString()} lines
        </button>
      )}
    </>
  );
}

export function Decision({ question, answer, namedAbove }) {
  const [word, ...reason] = (answer ?? "").split(":");
  const name = { allow: "Allowed", deny: "Denied" }[word] ?? "Not answered";
  const why = reason.join(":").trim();
  return (
    <p class="decision" data-decision={word}>
      <Icon name={word === "allow" ? "check" : "close"} />
      <strong>{name}</strong>{" "}
      <span class={why ? "" : "clip"} title={question.text}>
        {why || (!namedAbove && question.text.replace(/^Allow /, ""))}
      </span>
    </p>
  );
}
