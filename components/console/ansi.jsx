// What a program printed, in its colours.
import Anser from "anser";

const NAMED = { black: "muted", white: "muted", yellow: "amber", magenta: "violet", cyan: "teal" };
// biome-ignore lint/suspicious/noControlCharactersInRegex: titles, links and character sets
const NOT_COLOURS = /\x1b\][^\x07\x1b]*(\x07|\x1b\\)|\x1b[()][0-9A-B]/g;
const STYLES = {
  bold: "font-weight:700",
  dim: "color:var(--muted)",
  italic: "font-style:italic",
  underline: "text-decoration:underline",
};

/** The sixteen colours become the page's own. Others lean towards the ink, to stay readable. */
function colourOf(named, rgb) {
  const name = named?.match(
    /^ansi-(?:bright-)?(black|red|green|yellow|blue|magenta|cyan|white)$/,
  )?.[1];
  if (name) return `var(--${NAMED[name] ?? name})`;
  return /^[\d, ]+$/.test(rgb) ? `color-mix(in srgb, rgb(${rgb}) 55%, var(--ink))` : null;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these set colours and styles
const STYLING = /\x1b\[[\d;]*m/g;
const RESETS = /^.\[0*[;m]/;
const MOST_IN_FORCE = 16;

/** The codes that are still in force at the end of `printed`, to put before what follows it. */
export function inForce(printed) {
  const codes = new Set();
  for (const [code] of printed.matchAll(STYLING)) {
    if (RESETS.test(code)) codes.clear();
    codes.delete(code);
    if (!/^.\[0*m/.test(code)) codes.add(code);
  }
  return [...codes].slice(-MOST_IN_FORCE).join("");
}

/** A progress bar redraws its line. Only the last state is kept. */
function lastState(line) {
  const states = line.split("\r");
  const last = Math.max(
    states.findLastIndex((state) => state.replace(STYLING, "")),
    0,
  );
  return inForce(states.slice(0, last).join("")) + states.slice(last).join("");
}

export function ansi(printed) {
  const text = printed.includes("\r") ? printed.split("\n").map(lastState).join("\n") : printed;
  if (!text.includes("\x1b")) return text;
  const plain = text.replace(NOT_COLOURS, "");
  const exact = Anser.ansiToJson(plain, { remove_empty: true });
  return Anser.ansiToJson(plain, { remove_empty: true, use_classes: true }).map((part, index) => {
    const [ink, paper] = ["fg", "bg"].map((layer) => colourOf(part[layer], exact[index]?.[layer]));
    const styles = part.decorations.map((name) => STYLES[name]);
    if (paper) styles.push(`background:color-mix(in srgb, ${paper} 18%, transparent)`);
    else if (ink) styles.push(`color:${ink}`);
    return styles.length ? (
      <span style={styles.filter(Boolean).join(";")}>{part.content}</span>
    ) : (
      part.content
    );
  });
}
