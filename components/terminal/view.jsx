import { useEffect, useRef, useState } from "preact/hooks";
import { useLink, useParam } from "../kit/mount.jsx";
import { Button, ConfirmButton, Empty, Icon, Loading } from "../kit/parts.jsx";
import { byTouch } from "../kit/reading.js";
import { WorkspaceSwitch } from "../kit/workspace.jsx";
import { Screen } from "./screen.jsx";

export { default as css } from "./view.css";

const ARROWS = {
  Left: ["M19 12H5M11 6l-6 6 6 6", "D"],
  Down: ["M12 5v14M6 13l6 6 6-6", "B"],
  Up: ["M12 19V5M6 11l6-6 6 6", "A"],
  Right: ["M5 12h14M13 6l6 6-6 6", "C"],
};

const withControl = (text) =>
  /^[ @-_a-z]$/.test(text) ? String.fromCharCode(text.charCodeAt(0) & 31) : text;

/** The keys that a phone's keyboard lacks. Pressing one leaves that keyboard up. */
function Keys({ xterm, control, setControl }) {
  const key = (label, face, press, pressed) => (
    <button
      key={label}
      type="button"
      class="button"
      aria-label={label}
      aria-pressed={pressed}
      onMouseDown={(event) => event.preventDefault()}
      onClick={press}
    >
      {face}
    </button>
  );
  const type = (text) => xterm.current.input(text);
  const arrow = (code) =>
    `\x1b${control ? "[1;5" : xterm.current.modes.applicationCursorKeysMode ? "O" : "["}${code}`;
  const holdControl = () => {
    setControl(!control);
    xterm.current.focus();
  };
  return (
    <div class="bottom keys">
      {key("Esc", "Esc", () => type("\x1b"))}
      {key("Tab", "Tab", () => type("\t"))}
      {key("Ctrl", "Ctrl", holdControl, control)}
      {Object.entries(ARROWS).map(([name, [path, code]]) =>
        key(name, <Icon path={path} />, () => type(arrow(code))),
      )}
    </div>
  );
}

function Shell({ root }) {
  const link = useLink();
  const xterm = useRef();
  const [{ terminal, error, end }, setState] = useState({});
  const [control, setControl] = useState(false);
  const start = () =>
    link.call("terminal.open", root).then(
      (opened) => setState({ terminal: opened }),
      (refusal) => setState({ error: refusal }),
    );
  useEffect(() => void start(), []);
  useEffect(() => void (terminal && !byTouch() && xterm.current?.focus()), [terminal]);
  if (error) {
    return (
      <Empty title={error.cause} text={error.remedy}>
        <Button onClick={start}>Try again</Button>
      </Empty>
    );
  }
  if (!terminal) return <Loading />;
  const filter = (text) => {
    setControl(false);
    return control ? withControl(text) : text;
  };
  const restart = () => link.call("terminal.close", { terminal }).then(start, start);
  const where = root.task ? "this task's worktree" : root.workspace;
  const ended = end?.error?.cause ?? `The shell ended with status ${end?.status}.`;
  return (
    <div class="sheet">
      <div class="toolbar">
        <span class="grow clip muted" role="status">
          {end ? ended : `Your shell in ${where}`}
          {!end && !byTouch() && " · F6 leaves it"}
        </span>
        <WorkspaceSwitch value={root.workspace} />
        {end ? (
          <Button kind="primary" onClick={restart}>
            New shell
          </Button>
        ) : (
          <ConfirmButton
            question="Restart the shell?"
            detail="What runs in it is ended."
            onConfirm={restart}
          >
            Restart
          </ConfirmButton>
        )}
      </div>
      <Screen
        terminal={terminal}
        label="Terminal input"
        handle={xterm}
        filter={filter}
        onEnd={(how) =>
          setState((old) => (old.terminal === terminal ? { terminal, end: how } : old))
        }
      />
      {byTouch() && <Keys xterm={xterm} control={control} setControl={setControl} />}
    </div>
  );
}

export default function Terminal() {
  const [task, workspace] = [useParam("task_id"), useParam("workspace")];
  if (!task && !workspace)
    return <Empty title="No folder chosen" text="Pick a task or a workspace." />;
  return <Shell key={task ?? workspace} root={task ? { task } : { workspace }} />;
}
