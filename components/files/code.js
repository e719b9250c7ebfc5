// CodeMirror, in the page's colours, with a gutter of the lines that differ from HEAD.
import { indentWithTab } from "@codemirror/commands";
import {
  HighlightStyle,
  indentUnit,
  LanguageDescription,
  syntaxHighlighting,
} from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import { Chunk, unifiedMergeView } from "@codemirror/merge";
import { Compartment, EditorState, Facet, RangeSet, StateField, Text } from "@codemirror/state";
import { EditorView, GutterMarker, gutter, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup } from "codemirror";

const DIFF = { scanLimit: 5000, timeout: 100 };
const textOf = (text) => Text.of(text.split("\n"));

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--violet)" },
  { tag: [tags.string, tags.regexp, tags.monospace, tags.url], color: "var(--teal)" },
  { tag: [tags.number, tags.bool, tags.null, tags.atom, tags.meta], color: "var(--orange)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  {
    tag: [tags.function(tags.variableName), tags.className, tags.typeName, tags.attributeName],
    color: "var(--blue)",
  },
  { tag: [tags.heading, tags.strong], fontWeight: "700" },
  { tag: tags.emphasis, fontStyle: "italic" },
]);

const committed = Facet.define({ combine: ([text]) => text });
const chunks = StateField.define({
  create: (state) => Chunk.build(state.facet(committed), state.doc, DIFF),
  update(old, { state, startState, changes }) {
    const original = state.facet(committed);
    if (original !== startState.facet(committed)) return Chunk.build(original, state.doc, DIFF);
    return changes.empty ? old : Chunk.updateB(old, original, state.doc, changes, DIFF);
  },
});

const marker = (kind) => Object.assign(new GutterMarker(), { elementClass: `line-${kind}` });
const MARKERS = { added: marker("added"), changed: marker("changed"), deleted: marker("deleted") };

function markers({ state, viewport }) {
  const { doc } = state;
  const original = state.facet(committed);
  const marks = [];
  for (const { fromA, toA, fromB, toB, endB } of state.field(chunks)) {
    const kind =
      fromB === toB ? "deleted" : fromA === toA || !original.length ? "added" : "changed";
    const [from, to] = [Math.max(fromB, viewport.from), Math.min(endB, viewport.to)];
    for (let at = Math.min(from, doc.length); at <= to; at = doc.lineAt(at).to + 1) {
      marks.push(MARKERS[kind].range(doc.lineAt(at).from));
    }
  }
  return RangeSet.of(marks, true);
}

export class Code {
  parts = { language: new Compartment(), head: new Compartment(), rival: new Compartment() };

  constructor({ parent, path, text, head, onChange, onSave }) {
    const save = () => Boolean(onSave() ?? true);
    const indent = text.match(/^(\t| {2,4})(?=\S)/m)?.[1] ?? "  ";
    this.view = new EditorView({
      parent,
      root: parent.getRootNode(),
      doc: textOf(text),
      extensions: [
        keymap.of([{ key: "Mod-s", run: save }, indentWithTab]),
        basicSetup,
        // A lone CR is part of its line, as it is on disk.
        EditorState.lineSeparator.of("\n"),
        EditorView.clipboardInputFilter.of((pasted) => pasted.replaceAll("\r\n", "\n")),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({
          "aria-label": path,
          "data-autofocus": "",
          tabindex: "0",
        }),
        EditorView.updateListener.of(({ docChanged }) => docChanged && onChange(this.text)),
        indentUnit.of(indent),
        syntaxHighlighting(colours),
        this.parts.language.of([]),
        this.parts.rival.of([]),
        this.parts.head.of(committed.of(textOf(head))),
        chunks,
        gutter({ class: "changes", markers }),
      ],
    });
    // A file is mostly opened for what has changed in it.
    const [first] = this.view.state.field(chunks);
    if (first?.fromB) {
      const at = Math.min(first.fromB, this.view.state.doc.length);
      this.view.dispatch({ effects: EditorView.scrollIntoView(at, { y: "center" }) });
    }
    LanguageDescription.matchFilename(languages, path.split("/").at(-1))
      ?.load()
      .then((language) => this.set("language", language));
  }

  get text() {
    return this.view.state.doc.toString();
  }

  /** Replaces only the middle that differs, so that the cursor and the scroll position stay. */
  set text(text) {
    const old = this.text;
    let [from, tail] = [0, 0];
    const most = Math.min(old.length, text.length);
    while (from < most && old[from] === text[from]) from++;
    while (from + tail < most && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    const insert = text.slice(from, text.length - tail);
    this.view.dispatch({ changes: { from, to: old.length - tail, insert } });
  }

  set(part, extension) {
    this.view.dispatch({ effects: this.parts[part].reconfigure(extension) });
  }

  setHead(text) {
    this.set("head", committed.of(textOf(text)));
  }

  /** Show, in between the lines, how another version differs. Null ends that. */
  compareWith(text) {
    this.set("rival", []);
    if (text !== null)
      this.set("rival", unifiedMergeView({ original: textOf(text), diffConfig: DIFF }));
  }
}
