// Completing @files of a task or a workspace anywhere in a text, and a /command at its start.
import { useState } from "preact/hooks";
import { fileChoice, useChoices, useFoundFiles } from "../kit/choices.jsx";

const MOST = 30;

export function useCompletion(root, box, text, setText, commands = []) {
  const [caret, setCaret] = useState(null);
  const [dismissed, setDismissed] = useState();
  const before =
    caret === null || dismissed === text ? "" : text.slice(Math.max(caret - 200, 0), caret);
  const file = before.match(/(?:^|\s)@(\S*)$/)?.[1] ?? null;
  const command = caret < 200 ? before.match(/^\/(\S*)$/)?.[1]?.toLowerCase() : undefined;
  const { paths } = useFoundFiles(root, file);
  const fitting = commands
    .filter(({ name }) => command !== undefined && name.toLowerCase().includes(command))
    .sort((a, b) => a.name.toLowerCase().indexOf(command) - b.name.toLowerCase().indexOf(command))
    .slice(0, MOST)
    .map(({ name, description }) => ({ value: name, name: `/${name}`, detail: description }));
  const choose = (value) => {
    const word = `${/\s/.test(value) ? JSON.stringify(value) : value} `;
    box.current.setRangeText(word, caret - (file ?? command).length, caret, "end");
    setText(box.current.value);
    setCaret(box.current.selectionStart);
  };
  const choices = useChoices(
    "Suggestions",
    file === null ? fitting : paths.map(fileChoice),
    choose,
    "floating",
  );
  const onKeyDown = (event) => {
    if (!choices.list || event.key !== "Escape") return choices.onKeyDown(event);
    event.preventDefault();
    setDismissed(text);
    return true;
  };
  const track = () => setCaret(box.current.selectionStart);
  const field = { ...choices.field, onKeyUp: track, onClick: track, onBlur: () => setCaret(null) };
  return { list: choices.list, field, onKeyDown, track };
}
