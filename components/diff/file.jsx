import { useEffect, useRef, useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { Button, Counts, Icon, Problem, plural } from "../kit/parts.jsx";

const LINE_PIXELS = 20;
const FIRST_LINES = 1000;
const SIGNS = { added: "+", removed: "−" };
const SUBMODULE = "160000";

/** Calls back once, when the element comes near the visible part. */
export function useNear(callback, enabled = true) {
  const element = useRef();
  const latest = useRef();
  latest.current = callback;
  useEffect(() => {
    if (!enabled) return;
    const root = element.current.closest(".files");
    const observer = new IntersectionObserver(
      (entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        observer.disconnect();
        latest.current();
      },
      { root, rootMargin: "400px" },
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [enabled]);
  return element;
}

function remark(file) {
  if ([file.old_mode, file.new_mode].includes(SUBMODULE)) {
    return `A submodule, now at ${file.new_blob ?? "nothing"}.`;
  }
  if (file.binary) return "A binary file.";
  if (file.added + file.removed) return null;
  return file.old_blob === file.new_blob ? "Its content is unchanged." : "An empty file.";
}

const Line = ({ line: [kind, old, now, spans] }) => (
  <div class={`line ${kind}-line`}>
    <span class="number" data-number={old} />
    <span class="number" data-number={now} />
    <code data-sign={SIGNS[kind]}>
      {spans.map(([token, text]) => (token ? <span class={token}>{text}</span> : text))}
    </code>
  </div>
);

export function File({ id, file }) {
  const link = useLink();
  const [{ lines, total, error }, setHunks] = useState({ lines: [] });
  const { path, old_blob, new_blob, old_mode, new_mode } = file;
  const note = remark(file);
  const load = () =>
    link.call("task.hunks", { id, path, old_blob, new_blob, start: lines.length }).then(
      (more) => setHunks({ lines: [...lines, ...more.lines], total: more.total }),
      (error) => setHunks({ lines, total, error }),
    );
  const element = useNear(load, !note);
  const expected = Math.min(file.added + file.removed + 1, FIRST_LINES) * LINE_PIXELS;
  return (
    <details class="file" open ref={element}>
      <summary>
        <Icon name="chevron" />
        <code class="grow">{file.old_path ? `${file.old_path} → ${path}` : path}</code>
        {old_blob && new_blob && old_mode !== new_mode && (
          <span class="tag">{`${old_mode} → ${new_mode}`}</span>
        )}
        {file.status !== "modified" && <span class="tag">{file.status}</span>}
        {!note && <Counts added={file.added} removed={file.removed} />}
      </summary>
      {note && <p class="note">{note}</p>}
      {!note && total === undefined && !error && (
        <p class="note" style={{ minHeight: `${expected}px` }}>
          Loading…
        </p>
      )}
      {lines.map((line, index) => (
        <Line key={index} line={line} />
      ))}
      <Problem error={error} />
      {(error || lines.length < total) && (
        <p class="note">
          <Button onClick={load}>
            {error ? "Try again" : `Show more of ${plural(total - lines.length, "line")}`}
          </Button>
        </p>
      )}
    </details>
  );
}
