// One file's lines, unified or side by side, with gaps that open and comments in between.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { Button, Icon, Problem, plural } from "../kit/parts.jsx";
import { byTouch } from "../kit/reading.js";
import { Thread } from "./comments.jsx";
import { Code } from "./lines.jsx";

export const FIRST_LINES = 400;
const MORE_LINES = 2000;
const STEP = 20;
const BLOCK = 100;

const anchorOf = ([, old, now]) => (now ? `new:${now}` : `old:${old}`);
const isCode = (line) => line && (line[1] || line[2]) && line[0] !== "gap";

/** The lines that are loaded. Those of an earlier version stay until the new ones have come. */
function useHunks(id, file, ignore_whitespace, first) {
  const link = useLink();
  const { path, old_blob, new_blob } = file;
  const version = `${old_blob} ${new_blob} ${ignore_whitespace}`;
  const page = (hunks, before = { lines: [], read: 0 }) => ({
    version,
    blobs: { old: old_blob, new: new_blob },
    lines: [...before.lines, ...hunks.lines],
    read: before.read + hunks.lines.length,
    total: hunks.total,
  });
  const [state, setState] = useState(() => (first && !ignore_whitespace ? page(first) : {}));
  const wanted = useRef();
  wanted.current = version;
  const update = (work) =>
    work.then(
      (change) => wanted.current === version && setState(change),
      (error) => wanted.current === version && setState((old) => ({ ...old, error })),
    );
  const fields = { id, path, old_blob, new_blob, ignore_whitespace };
  const load = () => {
    const limit = Math.min(Math.max(state.read ?? 0, FIRST_LINES), 10_000);
    return update(link.call("task.hunks", { ...fields, limit }).then((hunks) => page(hunks)));
  };
  useEffect(() => {
    if (state.version !== version) load();
  }, [version]);
  const more = () =>
    update(
      link
        .call("task.hunks", { ...fields, start: state.read, limit: MORE_LINES })
        .then((hunks) => (old) => page(hunks, old)),
    );
  const expand = (gap, skip, limit) => {
    const [, old, now, heading, count] = gap;
    const rest = (from, size, text) => (size ? [["gap", old + from, now + from, text, size]] : []);
    const request = { id, path, blob: state.blobs.new, start: now + skip, limit };
    const fill = (found) => [
      ...rest(0, skip, [["", ""]]),
      ...found.map(([kind, , at, spans]) => [kind, at + old - now, at, spans]),
      ...rest(skip + limit, count - skip - limit, heading),
    ];
    return update(
      link.call("task.lines", request).then((found) => (before) => ({
        ...before,
        lines: before.lines.flatMap((line) => (line === gap ? fill(found) : [line])),
      })),
    );
  };
  return { ...state, expand, more: state.version === version ? more : load };
}

function sideBySide(lines) {
  const rows = [];
  let unpaired = 0;
  for (const line of lines) {
    if (line[0] === "added" && unpaired < rows.length) rows[unpaired++][1] = line;
    else if (line[0] === "removed") rows.push([line, null]);
    else unpaired = rows.push({ added: [null, line], same: [line, line] }[line[0]] ?? [line]);
  }
  return rows;
}

function Gap({ line, first, last, expand }) {
  const [, , , [[, heading]], count] = line;
  const step = (icon, label, skip) =>
    count > STEP && (
      <button
        type="button"
        aria-label={label}
        title={label}
        onClick={() => expand(line, skip, STEP)}
      >
        <Icon name={icon} />
      </button>
    );
  return (
    <div class="gap">
      <span class="steps">
        {!first && step("down", `Show the next ${STEP} lines`, 0)}
        {!last && step("up", `Show the previous ${STEP} lines`, count - STEP)}
      </span>
      <button
        type="button"
        class="row grow"
        onClick={() => expand(line, 0, Math.min(count, MORE_LINES))}
      >
        <span class="numbers">{plural(count, "unchanged line")}</span>
        <code class="clip">{heading}</code>
      </button>
    </div>
  );
}

function Line({ line, side, comment }) {
  if (!line) return <div class="line absent" />;
  const [kind, old, now] = line;
  const number = side === "old" ? old : (now ?? old);
  const tap = (event) =>
    isCode(line) && byTouch() && !event.target.closest("button") && comment(line);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: a wider target for its button
    <div class={`line ${kind}-line`} onClick={tap}>
      {isCode(line) ? (
        <button
          type="button"
          class="gutter"
          tabIndex={-1}
          aria-label={`Comment on ${now ? "line" : "removed line"} ${now ?? old}`}
          data-old={old}
          data-new={now}
          data-number={number}
          onClick={() => comment(line)}
        />
      ) : (
        <span class="gutter" />
      )}
      <Code line={line} />
    </div>
  );
}

export function Hunks({ id, file, first, split, ignoreWhitespace, threads, height, compose }) {
  const { lines, blobs, read, total, error, more, expand } = useHunks(
    id,
    file,
    ignoreWhitespace,
    first,
  );
  const paired = split && file.old_blob && file.new_blob;
  const rows = useMemo(
    () => (paired ? sideBySide(lines ?? []) : (lines ?? []).map((line) => [line])),
    [lines, paired],
  );
  const comment = (line) => {
    const [side, number] = anchorOf(line).split(":");
    const path = side === "old" ? (file.old_path ?? file.path) : file.path;
    compose({ file: file.path, path, side, line: +number, blob: blobs[side] });
  };
  const unplaced = new Map(threads);
  const drawn = rows.map((row, index) => {
    const [line] = row;
    if (line?.[0] === "gap") {
      const last = index === rows.length - 1 && read === total;
      return <Gap key={`gap${line[2]}`} line={line} first={!index} last={last} expand={expand} />;
    }
    const anchors = row.filter(isCode).flatMap(([, old, now]) => [`old:${old}`, `new:${now}`]);
    const here = anchors.flatMap((anchor) => {
      const items = unplaced.get(anchor) ?? [];
      unplaced.delete(anchor);
      return items;
    });
    const key = anchors.join() || `note${index}`;
    return [
      row.length === 1 ? (
        <Line key={key} line={line} comment={comment} />
      ) : (
        <div key={key} class="pair">
          <Line line={line} side="old" comment={comment} />
          <Line line={row[1]} side="new" comment={comment} />
        </div>
      ),
      here.length > 0 && <Thread key={`on${key}`} id={id} items={here} compose={compose} />,
    ];
  });
  const blocks = [];
  for (let at = 0; at < drawn.length; at += BLOCK) {
    blocks.push(
      <div key={at} class={at ? "block later" : "block"}>
        {drawn.slice(at, at + BLOCK).flat()}
      </div>,
    );
  }
  const elsewhere = lines ? [...unplaced.values()].flat() : [];
  return (
    <>
      {elsewhere.length > 0 && <Thread id={id} items={elsewhere} compose={compose} quoted />}
      {!lines && !error && (
        <p class="note" style={{ minHeight: `${height}px` }}>
          Loading…
        </p>
      )}
      {total === 0 && <p class="note">Only whitespace or the encoding has changed.</p>}
      {blocks}
      {(error || read < total) && (
        <div class="note stack">
          <Problem error={error} />
          <Button onClick={more}>
            {error ? "Try again" : `Show more of ${plural(total - read, "line")}`}
          </Button>
        </div>
      )}
    </>
  );
}
