// Comments under their lines, and sending them all as one review.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useDraft } from "../kit/draft.js";
import { FormDialog } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Button, plural } from "../kit/parts.jsx";

const submits = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey);

function Editor({ draft, initial = "", save, close }) {
  const [typed, setTyped] = useDraft(draft);
  const [touched, setTouched] = useState(false);
  const text = typed || (touched ? "" : initial);
  const box = useRef();
  const busy = useRef();
  useLayoutEffect(() => {
    box.current.focus({ preventScroll: true });
    box.current.parentNode.scrollIntoView({ block: "nearest" });
  }, []);
  const leave = () => {
    const line = box.current?.closest(".thread").previousElementSibling;
    (line?.querySelector("button.gutter") ?? box.current?.closest(".scroller"))?.focus();
    close();
  };
  const drop = () => {
    setTyped("");
    leave();
  };
  const submit = async () => {
    if (busy.current || !text.trim()) return;
    busy.current = true;
    if ((await save(text)) !== undefined) drop();
    busy.current = false;
  };
  const onKeyDown = (event) => {
    if (!submits(event) && event.key !== "Escape") return;
    event.preventDefault();
    submits(event) ? submit() : leave();
  };
  return (
    <div class="comment stack">
      <textarea
        class="input"
        aria-label="Comment"
        placeholder="What should change here?"
        ref={box}
        value={text}
        onInput={({ target }) => {
          setTouched(true);
          setTyped(target.value);
        }}
        onKeyDown={onKeyDown}
      />
      <div class="actions">
        <Button kind="quiet" onClick={drop}>
          Cancel
        </Button>
        <Button kind="primary" title="Ctrl+Enter" disabled={!text.trim()} onClick={submit}>
          {initial ? "Save comment" : "Add comment"}
        </Button>
      </div>
    </div>
  );
}

function Comment({ id, comment, where }) {
  const link = useLink();
  const [editing, setEditing] = useState(false);
  const fields = { id, comment: comment.id };
  if (editing) {
    return (
      <Editor
        draft={`comment.${comment.id}`}
        initial={comment.text}
        save={(text) => link.attempt("task.reword", { ...fields, text })}
        close={() => setEditing(false)}
      />
    );
  }
  return (
    <div class="comment">
      <div class="row">
        <strong>{comment.author ?? "You"}</strong>
        <span class="muted clip grow">{where}</span>
        {comment.line === null && <span class="tag">Line has changed</span>}
        <Button icon="edit" kind="quiet" label="Edit comment" onClick={() => setEditing(true)} />
        <Button
          kind="quiet"
          icon="close"
          label="Delete comment"
          onClick={() => link.attempt("task.uncomment", fields)}
        />
      </div>
      {where && <code class="quote clip">{comment.quote}</code>}
      <p>{comment.text}</p>
    </div>
  );
}

/** `items` are comments, and perhaps the place of one that is being written. */
export function Thread({ id, items, compose, quoted }) {
  const link = useLink();
  const draw = (item) => {
    const { path, side, line, blob } = item;
    const where = quoted && (line ? `${path}:${line}` : path);
    return item.id ? (
      <Comment key={item.id} id={id} comment={item} where={where} />
    ) : (
      <Editor
        key="new"
        draft={`comment.${id}.${path}.${side}.${line}`}
        save={(text) => link.attempt("task.comment", { id, path, side, line, blob, text })}
        close={() => compose(null)}
      />
    );
  };
  return <div class="thread stack">{items.map(draw)}</div>;
}

export function SendReview({ id, comments, close }) {
  const link = useLink();
  const [summary, setSummary] = useDraft(`review.${id}`);

  const send = () => link.call("task.review", { id, summary }).then(() => setSummary(""));
  return (
    <FormDialog
      verb="Send to the agent"
      disabled={!comments.length && !summary.trim()}
      onSubmit={send}
      title={comments.length ? `Send ${plural(comments.length, "comment")}` : "Ask for changes"}
      onClose={close}
    >
      <textarea
        class="input summary"
        aria-label="Summary"
        placeholder="Anything to say about the whole?"
        value={summary}
        onInput={({ target }) => setSummary(target.value)}
      />
      {comments.length > 0 && <Thread id={id} items={comments} quoted />}
    </FormDialog>
  );
}
