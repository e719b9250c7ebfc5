// An agent's Markdown, drawn node by node: its HTML stays text, and its images load nothing.
import { Lexer } from "marked";
import { h } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { drawSpans } from "../diff/lines.jsx";
import { useLink } from "../kit/mount.jsx";
import { useNear } from "../kit/reading.js";

const MOST_CHARACTERS = 60_000;
const MOST_MARKS = 1000;
const SETTLE_MS = 120;
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: "\u00a0" };

function CodeBlock({ language, text }) {
  const link = useLink();
  const element = useRef();
  const near = useNear(element);
  const [coloured, setColoured] = useState({ text: "", lines: [] });
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!language || !near) return;
    const colour = () =>
      link.call("text.colour", { language, text }).then(
        (lines) => setColoured({ text, lines }),
        () => {},
      );
    const timer = setTimeout(colour, coloured.text ? SETTLE_MS : 0);
    return () => clearTimeout(timer);
  }, [language, text, near]);
  // While the block grows, the part that has its colours keeps them.
  const known = text.startsWith(coloured.text) ? coloured : { text: "", lines: [] };
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => setCopied(true),
      () => {},
    );
  return (
    <div class="code-block" ref={element}>
      <pre>
        <code>
          {known.lines.map(([, , , spans], index) => [index > 0 && "\n", drawSpans(spans)])}
          {text.slice(known.text.replace(/\n$/, "").length)}
        </code>
      </pre>
      {navigator.clipboard && (
        <button type="button" class="copy" onClick={copy} onBlur={() => setCopied(false)}>
          {copied ? "Copied" : "Copy"}
        </button>
      )}
    </div>
  );
}

const Link = ({ href, children }) =>
  /^(https?:\/\/|mailto:)/i.test(href) ? (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  ) : (
    <span title={href}>{children}</span>
  );

const cells = (tag, row) => (
  <tr>{row.map((cell) => h(tag, { style: { textAlign: cell.align } }, draw(cell.tokens)))}</tr>
);

const NODES = {
  space: () => null,
  def: () => null,
  br: () => <br />,
  hr: () => <hr />,
  paragraph: ({ tokens }) => <p>{draw(tokens)}</p>,
  heading: ({ tokens, depth }) => h(depth > 2 ? "h4" : "h3", null, draw(tokens)),
  blockquote: ({ tokens }) => <blockquote>{draw(tokens)}</blockquote>,
  strong: ({ tokens }) => <strong>{draw(tokens)}</strong>,
  em: ({ tokens }) => <em>{draw(tokens)}</em>,
  del: ({ tokens }) => <del>{draw(tokens)}</del>,
  codespan: ({ text }) => <code>{text}</code>,
  code: ({ lang, text }) => <CodeBlock language={lang?.split(/\s/)[0].slice(0, 100)} text={text} />,
  link: ({ href, tokens }) => <Link href={href}>{draw(tokens)}</Link>,
  image: ({ href, text }) => <Link href={href}>Image: {text || href}</Link>,
  checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
  escape: ({ text }) => text,
  html: ({ raw, block }) => (block ? <p>{raw.trimEnd()}</p> : raw),
  text: ({ tokens, text }) =>
    tokens
      ? draw(tokens)
      : text.replace(/&(amp|lt|gt|quot|#39|nbsp);/g, (_, name) => ENTITIES[name]),
  list: ({ ordered, start, items }) =>
    h(
      ordered ? "ol" : "ul",
      ordered ? { start } : null,
      items.map((item) => h("li", null, draw(item.tokens))),
    ),
  table: ({ header, rows }) => (
    <table>
      <thead>{cells("th", header)}</thead>
      <tbody>{rows.map((row) => cells("td", row))}</tbody>
    </table>
  ),
};

const draw = (tokens) =>
  tokens.map((token) => (NODES[token.type] ? NODES[token.type](token) : token.raw));

/** Pairing a paragraph's emphasis marks takes quadratic time, and could freeze the page. */
const isTractable = (text) =>
  text.length <= MOST_CHARACTERS &&
  text.split("\n\n").every((paragraph) => paragraph.split(/[*_~]/).length <= MOST_MARKS);

export function Markdown({ text }) {
  const nodes = useMemo(() => {
    try {
      if (isTractable(text)) return draw(Lexer.lex(text, { gfm: true, breaks: true }));
    } catch {
      // Nested too deeply for the stack.
    }
    return <p>{text}</p>;
  }, [text]);
  return <div class="markdown">{nodes}</div>;
}
