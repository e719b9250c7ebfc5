// A text field that completes {{names}}. For YAML it also colours the text and marks its faults.
import { autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Annotation } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  keymap,
  lineNumbers,
  MatchDecorator,
  ViewPlugin,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

const fromOutside = Annotation.define();
const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  { tag: tags.propertyName, color: "var(--teal)" },
]);
const placeholders = new MatchDecorator({
  regexp: /\{\{\s*[\w.-]+\s*\}\}/g,
  decoration: Decoration.mark({ class: "placeholder" }),
});
const markPlaceholders = ViewPlugin.define(
  (view) => ({
    marks: placeholders.createDeco(view),
    update(update) {
      this.marks = placeholders.updateDeco(update, this.marks);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);

function completeNames(context, names) {
  const typed = context.matchBefore(/\{\{\s*[\w.-]*/);
  if (!typed) return null;
  const closed = /^[\w.-]*\s*\}\}/.test(context.state.sliceDoc(context.pos, context.pos + 80));
  return {
    from: context.pos - typed.text.match(/[\w.-]*$/)[0].length,
    options: names.map((label) => ({ label, apply: closed ? label : `${label}}}` })),
    validFor: /^[\w.-]*$/,
  };
}

function placeOf(doc, { line, column }) {
  const { from, to } = doc.line(Math.min(line, doc.lines));
  return { from: Math.min(from + column - 1, to), to };
}

export function Code({ label, value, names, isYaml, faults, reveal, onChange, onBlur }) {
  const host = useRef();
  const view = useRef();
  const latest = useRef();
  latest.current = { names, onChange, onBlur };
  useLayoutEffect(() => {
    view.current = new EditorView({
      parent: host.current,
      doc: value,
      extensions: [
        history(),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        autocompletion({ icons: false, override: [(c) => completeNames(c, latest.current.names)] }),
        markPlaceholders,
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": label }),
        EditorView.domEventHandlers({ blur: () => void latest.current.onBlur?.() }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          const typed = docChanged && !transactions.some((one) => one.annotation(fromOutside));
          if (typed) latest.current.onChange(state.doc.toString());
        }),
        isYaml
          ? [yaml(), syntaxHighlighting(colours), lineNumbers(), keymap.of([indentWithTab])]
          : [],
      ],
    });
    return () => view.current.destroy();
  }, []);
  useEffect(() => {
    // Panel may attach a component's element only after its first render.
    const root = host.current.getRootNode();
    if (root instanceof ShadowRoot) view.current.setRoot(root);
  });
  useLayoutEffect(() => {
    const { doc } = view.current.state;
    if (doc.toString() === value) return;
    const changes = { from: 0, to: doc.length, insert: value };
    view.current.dispatch({ changes, annotations: fromOutside.of(true) });
  }, [value]);
  useEffect(() => {
    if (!faults) return;
    const { state } = view.current;
    const marks = faults.map(({ severity, message, suggestion, ...place }) => ({
      ...placeOf(state.doc, place),
      severity,
      message: `${message} ${suggestion}`,
    }));
    view.current.dispatch(setDiagnostics(state, marks));
  }, [faults]);
  useEffect(() => {
    if (!reveal) return;
    const { from } = placeOf(view.current.state.doc, reveal);
    const effects = EditorView.scrollIntoView(from, { y: "center" });
    view.current.dispatch({ selection: { anchor: from }, effects });
    view.current.focus();
  }, [reveal]);
  return <div ref={host} class={isYaml ? "code whole" : "code input"} />;
}
