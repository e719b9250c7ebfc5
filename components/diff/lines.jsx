// Coloured lines, as the review and the console both draw them.
import { useState } from "preact/hooks";

const SIGNS = { added: "+", removed: "−" };
const SHOWN_CHARACTERS = 2000;
const MOST_INDENT = 12;
// Characters that would reorder or hide what a reviewer reads.
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is looked for
const INVISIBLE = /[\x00-\x08\x0b\x0c\x0e-\x1f\u200b\u202a-\u202e\u2066-\u2069]|\r(?!$)/g;

const reveal = (character) =>
  `‹U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}›`;

export function drawSpans(spans) {
  return spans.map(([classes, raw]) => {
    const ending = classes.includes("changed") ? "␍" : "";
    const text = raw.replace(/\r$/, ending).replace(INVISIBLE, reveal);
    return classes ? <span class={classes}>{text}</span> : text;
  });
}

function Long({ text }) {
  const [whole, setWhole] = useState(false);
  return (
    <>
      {drawSpans([["", whole ? text : text.slice(0, SHOWN_CHARACTERS)]])}
      {!whole && (
        <button type="button" class="tag" onClick={() => setWhole(true)}>
          Show {(text.length - SHOWN_CHARACTERS).toLocaleString()} more characters
        </button>
      )}
    </>
  );
}

export function Code({ line: [kind, , , spans] }) {
  const long = spans.reduce((sum, [, text]) => sum + text.length, 0) > SHOWN_CHARACTERS;
  // A wrapped line goes on below its own indentation, so the code keeps its shape.
  const indent = Math.min(spans[0]?.[1].match(/^ */)[0].length ?? 0, MOST_INDENT);
  return (
    <code data-sign={SIGNS[kind]} style={indent ? `--hang:${indent + 2}ch` : undefined}>
      {long ? <Long text={spans.map(([, text]) => text).join("")} /> : drawSpans(spans)}
    </code>
  );
}

/** Lines with no numbers, which take no comments. */
export const PlainLines = ({ lines }) =>
  lines.map((line, index) => (
    <div key={index} class={`line ${line[0]}-line`}>
      {line[0] === "gap" ? <code>⋯</code> : <Code line={line} />}
    </div>
  ));
