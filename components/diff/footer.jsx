import MergeOptions from "additions:merge_options";
import { useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { Button, Icon, plural } from "../kit/parts.jsx";
import { useKeys } from "../kit/reading.js";
import { Verb } from "../kit/verbs.jsx";
import { SendReview } from "./comments.jsx";

/** `children` are the controls that a thumb needs on a narrow screen. */
export function Footer({ task, diff, comments, children }) {
  const link = useLink();
  const [options, setOptions] = useState({});
  const [sending, setSending] = useState(false);
  const canSend = task.verbs.includes("send");
  const inReview = task.state === "awaiting_review";
  const edited = inReview && diff?.edited;
  const unsettled = task.error || task.base_conflicts.length > 0 || comments.length > 0;
  const review = () => setSending(canSend);
  useKeys({ R: review });
  const merge = () => link.attempt("task.merge", { ...options, id: task.id, tree: diff.tree });
  return (
    <footer class="bottom">
      {comments.length > 0 && canSend && (
        <div class="row pending">
          <Icon name="comment" />
          <span class="grow clip">{plural(comments.length, "comment")} not sent yet</span>
          <Button kind="primary" title="Shift+R" onClick={review}>
            Send review
          </Button>
        </div>
      )}
      <div class="row verbs">
        {children}
        <Verb task={task} verb="discard" />
        <span class="grow clip muted reason">{edited && "Edited since it was finished"}</span>
        {inReview && (task.error || edited) && (
          <Verb task={task} verb="finish" kind={edited ? "primary" : ""} />
        )}
        {!comments.length && canSend && (
          <Button kind="wide-only" title="Shift+R" onClick={review}>
            Ask for changes
          </Button>
        )}
        {diff && !edited && task.verbs.includes("merge") && (
          <div class="row merge">
            <MergeOptions task={task} diff={diff} options={options} setOptions={setOptions} />
            <Button kind={unsettled ? "" : "primary"} data-shortcut="merge" onClick={merge}>
              <span class="clip">Merge into {task.base}</span>
            </Button>
          </div>
        )}
      </div>
      {sending && <SendReview id={task.id} comments={comments} close={() => setSending(false)} />}
    </footer>
  );
}
