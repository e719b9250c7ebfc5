import ReviewNotes from "additions:review_notes";
import { useState } from "preact/hooks";
import { useLink, useParam, usePushed } from "../kit/mount.jsx";
import { Button, Counts, Empty, Failed, Loading, plural } from "../kit/parts.jsx";
import { Verb } from "../kit/verbs.jsx";
import { File, useNear } from "./file.jsx";

export { default as css } from "./view.css";

const FILES_AT_A_TIME = 30;

const More = ({ show }) => (
  <p class="note" ref={useNear(show)}>
    Loading more files…
  </p>
);

function Files({ diff }) {
  const [shown, setShown] = useState(FILES_AT_A_TIME);
  return (
    <div class="files">
      {diff.files.slice(0, shown).map((file) => (
        <File key={file.path + file.old_blob + file.new_blob} id={diff.id} file={file} />
      ))}
      {diff.files.length > shown && (
        <More key={shown} show={() => setShown(shown + FILES_AT_A_TIME)} />
      )}
    </div>
  );
}

export default function Diff() {
  const link = useLink();
  const taskId = useParam("task_id");
  const { review, failed } = usePushed();
  if (!taskId) return <Empty title="No task chosen" text="Pick one on the board." />;
  if (failed) return <Failed error={failed} />;
  if (review?.task.id !== taskId) return <Loading />;
  const { task, diff } = review;
  if (!diff) return <Empty title="Not started" text="Its changes will show here." />;

  const sum = (name) => diff.files.reduce((total, file) => total + file[name], 0);
  const merge = () => link.attempt("task.merge", { id: task.id, tree: diff.tree });
  return (
    <div class="diff">
      <ReviewNotes task={task} diff={diff} />
      {diff.files.length ? (
        <Files key={task.id} diff={diff} />
      ) : (
        <Empty title="No changes" text={`Its files are the same as on ${task.base}.`} />
      )}
      <footer class="row">
        <span class="grow clip muted">
          {plural(diff.files.length, "file")}{" "}
          <Counts added={sum("added")} removed={sum("removed")} />
        </span>
        {task.state === "awaiting_review" && task.error && <Verb task={task} verb="finish" />}
        <Verb task={task} verb="discard" />
        {task.verbs.includes("merge") && (
          <Button kind="primary" onClick={merge}>
            <span class="clip">Merge into {task.base}</span>
          </Button>
        )}
      </footer>
    </div>
  );
}
