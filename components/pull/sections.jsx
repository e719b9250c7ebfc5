import { useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { Button, capitalised, StateLabel } from "../kit/parts.jsx";

const LOOKS = { pending: "running", passed: "merged", failed: "failed", manual: "waiting" };

export const Mark = ({ look, children }) => (
  <StateLabel state={look ?? "todo"}>{capitalised(children)}</StateLabel>
);

export const Outside = ({ url, children }) =>
  url ? (
    <a href={url} target="_blank" rel="noreferrer">
      {children}
    </a>
  ) : (
    children
  );

export function Pipeline({ id, pull, sent }) {
  const link = useLink();
  const failed = pull.jobs.some(({ progress }) => progress === "failed");
  return (
    <section class="stack" aria-label="CI">
      <div class="row">
        <h3 class="grow">CI</h3>
        {pull.ci ? (
          <Mark look={LOOKS[pull.ci]}>{pull.ci}</Mark>
        ) : (
          <span class="muted">Nothing has run</span>
        )}
      </div>
      {pull.jobs.length > 0 && (
        <ul>
          {pull.jobs.map((job) => (
            <li class="row" key={job.id}>
              <span class="clip grow">
                {job.workflow && <span class="muted">{job.workflow} / </span>}
                <Outside url={job.url}>{job.name}</Outside>
              </span>
              <Mark look={LOOKS[job.progress]}>{job.status}</Mark>
            </li>
          ))}
        </ul>
      )}
      {failed && (
        <div class="actions">
          {sent && <span class="muted">Sent to the agent</span>}
          <Button onClick={() => link.attempt("pr.fix", { id })}>Send the logs to the agent</Button>
        </div>
      )}
    </section>
  );
}

export function Reviews({ id, pull: { reviews, comments }, forwarded }) {
  const link = useLink();
  const [picked, setPicked] = useState([]);
  const chosen = comments.map((comment) => comment.id).filter((key) => picked.includes(key));
  const toggle = (key) =>
    setPicked(chosen.includes(key) ? chosen.filter((k) => k !== key) : [...chosen, key]);
  const send = async () =>
    (await link.attempt("pr.forward", { id, comments: chosen })) && setPicked([]);
  const looks = { approved: "merged", changes_requested: "failed" };
  return (
    <section class="stack" aria-label="Reviews">
      <div class="row">
        <h3 class="grow">Reviews</h3>
        {!reviews.length && !comments.length && <span class="muted">None yet</span>}
      </div>
      {reviews.length + comments.length > 0 && (
        <ul>
          {reviews.map(({ author, state }) => (
            <li class="row" key={author}>
              <span class="clip grow">{author}</span>
              <Mark look={looks[state]}>{state}</Mark>
            </li>
          ))}
          {comments.map(({ id: key, author, path, line, body }) => (
            <li key={key}>
              <label class="review-comment">
                <input
                  type="checkbox"
                  checked={chosen.includes(key)}
                  onChange={() => toggle(key)}
                />
                <span class="row wrap">
                  <strong>{author}</strong>
                  {path && <code class="muted">{line ? `${path}:${line}` : path}</code>}
                  {forwarded.includes(key) && <span class="muted">sent</span>}
                </span>
                <span class="said">{body}</span>
              </label>
            </li>
          ))}
        </ul>
      )}
      {comments.length > 0 && (
        <div class="actions">
          <Button disabled={!chosen.length} onClick={send}>
            Send chosen comments to the agent
          </Button>
        </div>
      )}
    </section>
  );
}
