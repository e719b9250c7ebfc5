import ReviewNotes from "additions:review_notes";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useRemembered, useSize } from "../kit/hooks.js";
import { useLink, useParam, usePushed } from "../kit/mount.jsx";
import { Button, Counts, Empty, Failed, Icon, Loading, plural } from "../kit/parts.jsx";
import { useKeys } from "../kit/reading.js";
import { Tree } from "../kit/tree.jsx";
import { Files } from "./files.jsx";
import { Footer } from "./footer.jsx";
import { useNotes } from "./notes.js";

export { default as css } from "./view.css";

const SCOPES = { all: "All changes", "last-turn": "Last turn", unseen: "Since I last looked" };
const WIDE_PIXELS = 820;
const SPLIT_PIXELS = 560;
const NONE = [];

function useSwitch(name) {
  const [on, setOn] = useRemembered(`diff.${name}`, false);
  return [on, () => setOn(!on)];
}

const Tool = (props) => <Button kind="quiet" {...props} />;

function Scope({ scope, turns }) {
  const link = useLink();
  const earlier = Array.from({ length: turns > 1 ? turns : 0 }, (_, n) => `${turns - n}`);
  return (
    <select
      class="scope"
      aria-label="Which changes"
      value={scope}
      onChange={({ target }) => link.act("choose", target.value)}
    >
      {[...new Set([...Object.keys(SCOPES), ...earlier, scope])].map((value) => (
        <option key={value} value={value}>
          {SCOPES[value] ?? `Turn ${value}`}
        </option>
      ))}
    </select>
  );
}

function FileTree({ files, selected, isViewed, onOpen }) {
  const byPath = useMemo(() => new Map(files.map((file) => [file.path, file])), [files]);
  const entries = useMemo(
    () =>
      files.map(({ path, risk }) => ({
        path,
        parts: risk ? ["Read these first", path.split("/").at(-1)] : undefined,
      })),
    [files],
  );
  const describe = (path) => {
    const file = byPath.get(path);
    if (!file) return {};
    const counts = file.added + file.removed > 0 && (
      <Counts added={file.added} removed={file.removed} />
    );
    return { status: file.status, note: isViewed(file) ? <Icon name="check" /> : counts };
  };
  return (
    <div class="side">
      <Tree
        label="Changed files"
        entries={entries}
        selected={selected}
        describe={describe}
        onOpen={onOpen}
      />
    </div>
  );
}

function Review({ task, scope, changes, notes, wantedFile }) {
  const sheet = useRef();
  const width = useSize(sheet)?.width ?? 0;
  const [split, toggleSplit] = useSwitch("split");
  const [ignoreWhitespace, toggleWhitespace] = useSwitch("whitespace");
  const [treeFlipped, setTreeFlipped] = useState(false);
  const [chosen, setPlace] = useState({});
  const { diff, first, error } = changes ?? {};
  const files = diff?.files ?? NONE;
  const { isViewed, isOpen, threadsOf, compose, toggle, mark } = useNotes(task, diff, notes);
  useEffect(() => {
    if (wantedFile) setPlace({ path: wantedFile, jump: true });
  }, [wantedFile]);

  const wide = width >= WIDE_PIXELS;
  const treeShown = files.length > 0 && wide !== treeFlipped;
  const at = Math.max(
    files.findIndex((file) => file.path === chosen.path),
    0,
  );
  const place = files[at]?.path === chosen.path ? chosen : { path: files[at]?.path };
  const go = (file) => file && setPlace({ path: file.path, jump: "focus" });
  const markAndGoOn = () => {
    if (!files[at]) return;
    const viewed = !isViewed(files[at]);
    mark(files[at], viewed);
    const rest = [...files.slice(at + 1), ...files.slice(0, at)];
    go((viewed && rest.find((file) => !isViewed(file))) || files[at]);
  };
  const flipTree = () => setTreeFlipped(!treeFlipped);
  useKeys({
    n: () => go(files[at + 1]),
    p: () => go(files[at - 1]),
    v: markAndGoOn,
    o: () => files[at] && toggle(files[at], !isOpen(files[at])),
    s: toggleSplit,
    w: toggleWhitespace,
    t: flipTree,
  });

  const propsOf = (file) => ({
    id: task.id,
    editable: task.verbs.includes("discard"),
    first: file === files[0] && first,
    viewed: isViewed(file),
    threads: threadsOf(file),
    split: split && width >= SPLIT_PIXELS,
    ignoreWhitespace,
    compose,
    toggle,
    mark: (one, viewed) => {
      mark(one, viewed);
      if (one === files[at]) setPlace({ path: one.path, jump: true });
    },
  });
  const openFromTree = (path) => {
    setPlace({ path, jump: wide ? true : "focus" });
    if (!wide) setTreeFlipped(false);
  };
  const body = () => {
    if (error) return <Failed error={error} />;
    if (!diff) return <Loading />;
    if (files.length) {
      return (
        <Files
          key={scope}
          files={files}
          place={place}
          setPlace={setPlace}
          isOpen={isOpen}
          propsOf={propsOf}
        />
      );
    }
    return scope === "all" ? (
      task.verbs.includes("abort") ? (
        <Empty title="No changes yet" text="They show here as the agent makes them." />
      ) : (
        <Empty title="No changes" text={`Its files are the same as on ${task.base}.`} />
      )
    ) : (
      <Empty title="Nothing in this part" text="Choose All changes to see the rest." />
    );
  };
  const sum = (name) => files.reduce((total, file) => total + file[name], 0);
  const viewed = files.filter(isViewed).length;
  return (
    <div class={`sheet diff ${wide ? "" : "narrow"}`} ref={sheet}>
      {diff && (
        <div class="notes">
          <ReviewNotes task={task} diff={diff} />
        </div>
      )}
      <div class="toolbar">
        {wide && (
          <Tool icon="files" label="File tree (t)" aria-pressed={treeShown} onClick={flipTree} />
        )}
        <Scope scope={scope} turns={task.turns} />
        <span class="grow clip muted totals">
          {diff &&
            `${viewed ? `${viewed} of ` : ""}${plural(files.length, "file")}${viewed ? " viewed" : ""} `}
          {files.length > 0 && <Counts added={sum("added")} removed={sum("removed")} />}
        </span>
        <Tool
          icon="whitespace"
          label="Ignore whitespace (w)"
          aria-pressed={ignoreWhitespace}
          onClick={toggleWhitespace}
        />
        {width >= SPLIT_PIXELS && (
          <Tool icon="sides" label="Side by side (s)" aria-pressed={split} onClick={toggleSplit} />
        )}
        <div class="progress" style={{ scale: `${viewed / (files.length || 1)} 1` }} />
      </div>
      <div class="body">
        {treeShown && (
          <FileTree files={files} selected={place.path} isViewed={isViewed} onOpen={openFromTree} />
        )}
        {body()}
      </div>
      <Footer task={task} diff={diff} comments={notes?.comments ?? NONE}>
        {!wide && files.length > 1 && (
          <>
            <Tool icon="files" label="File tree (t)" aria-pressed={treeShown} onClick={flipTree} />
            <Tool icon="check" label="Mark as viewed and go on (v)" onClick={markAndGoOn} />
          </>
        )}
      </Footer>
    </div>
  );
}

export default function Diff() {
  const link = useLink();
  const [taskId, scope, route] = [useParam("task_id"), useParam("scope"), useParam("route")];
  const { task, changes, notes, failed } = usePushed();
  const turn = /^[1-9]\d{0,8}$/.test(route?.turn) && route.turn;
  const shownBefore = useRef();
  useEffect(() => {
    if (!taskId) return;
    // A part of one task's changes says nothing of the next task.
    const another = shownBefore.current && shownBefore.current !== taskId;
    if (turn || another) link.act("choose", turn || "all");
    shownBefore.current = taskId;
  }, [link, taskId, turn]);
  if (!taskId) return <Empty title="No task chosen" text="Pick one on the board." />;
  if (failed) return <Failed error={failed} />;
  if (task?.id !== taskId) return <Loading />;
  if (!task.start_commit) return <Empty title="Not started" text="Its changes will show here." />;
  return (
    <Review
      key={taskId}
      task={task}
      scope={scope}
      changes={changes?.id === taskId && changes.scope === scope ? changes : undefined}
      notes={notes?.id === taskId ? notes : undefined}
      wantedFile={route?.file}
    />
  );
}
