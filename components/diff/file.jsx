import { useRef } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { Button, Counts, Icon, plural } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";
import { useNear } from "../kit/reading.js";
import { FIRST_LINES, Hunks } from "./hunks.jsx";

export const HEADER_PIXELS = 39;
const LINE_PIXELS = 20;
const SUBMODULE = "160000";
const MODES = { 100644: "not executable", 100755: "executable", 120000: "a link" };

const isImage = (file) => file.binary && /\.(png|jpe?g|gif|webp)$/i.test(file.path);

export const expectedHeight = (file) =>
  Math.min(file.added + file.removed + (file.old_blob ? 8 : 0), FIRST_LINES) * LINE_PIXELS;

function remark(file) {
  if ([file.old_mode, file.new_mode].includes(SUBMODULE)) {
    return `A submodule, now at ${file.new_blob ?? "nothing"}.`;
  }
  if (file.old_blob === file.new_blob) return "Its content is unchanged.";
  if (file.binary)
    return isImage(file) ? null : "A binary file, or one over 20 MB. It is not shown.";
  return file.added + file.removed ? null : "An empty file.";
}

function Picture({ id, blob, caption }) {
  const { data, error } = useQuery("task.image", { id, blob });
  return (
    <figure>
      <figcaption>{caption}</figcaption>
      {data ? <img src={data} alt={caption} /> : <p class="muted">{error?.cause ?? "Loading…"}</p>}
    </figure>
  );
}

function Path({ path, old_path }) {
  const cut = path.lastIndexOf("/") + 1;
  return (
    <span class="path">
      <span class="muted">
        {old_path && `${old_path} → `}
        {path.slice(0, cut)}
      </span>
      <strong>{path.slice(cut)}</strong>
    </span>
  );
}

export function File({ id, file, open, viewed, current, eager, editable, toggle, mark, ...rest }) {
  const link = useLink();
  const element = useRef();
  const near = useNear(element, eager);
  const { path, old_blob, new_blob, old_mode, new_mode } = file;
  const note = remark(file);
  const height = expectedHeight(file);
  const comments = [...rest.threads.values()].flat().filter((item) => item.id).length;
  const body = () => {
    if (note) return <p class="note">{note}</p>;
    if (!near) return <div style={{ height: `${height}px` }} />;
    if (!isImage(file)) return <Hunks id={id} file={file} height={height} {...rest} />;
    return (
      <div class="pictures">
        {old_blob && <Picture id={id} blob={old_blob} caption="Before" />}
        {new_blob && <Picture id={id} blob={new_blob} caption={old_blob ? "After" : "New"} />}
      </div>
    );
  };
  return (
    <section
      class={current ? "file current" : "file"}
      data-path={path}
      data-risk={file.risk}
      ref={element}
    >
      <header class="row" data-status={file.status}>
        <button
          type="button"
          class="row grow title"
          aria-expanded={open}
          onClick={() => toggle(file, !open)}
        >
          <Icon name="chevron" />
          <Path {...file} />
          {file.risk && <span class="tag risk">{file.risk_reason ?? `${file.risk} risk`}</span>}
          {old_blob && new_blob && old_mode !== new_mode && (
            <span class="tag">now {MODES[new_mode] ?? new_mode}</span>
          )}
          {file.status !== "modified" && <span class="tag">{file.status}</span>}
          {file.lock && <span class="tag">lock file</span>}
          {file.handoff && <span class="tag">handoff</span>}
          {!open && comments > 0 && <span class="tag">{plural(comments, "comment")}</span>}
        </button>
        {file.added + file.removed > 0 && <Counts added={file.added} removed={file.removed} />}
        {editable && new_blob && !file.binary && link.model.route && (
          <Button
            icon="edit"
            kind="quiet to-editor"
            label="Open in the editor"
            onClick={() => link.navigate({ task: id, view: "files", file: path })}
          />
        )}
        <label class="row viewed" title="Viewed (v)">
          <input
            type="checkbox"
            aria-label={`Viewed ${path}`}
            checked={viewed}
            onChange={() => mark(file, !viewed)}
          />
          <span class="wide-only">Viewed</span>
        </label>
      </header>
      {open && body()}
    </section>
  );
}
