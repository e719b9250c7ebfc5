import { useEffect, useState } from "preact/hooks";
import { useDraft } from "../kit/draft.js";
import { useLink } from "../kit/mount.jsx";
import { Button, Pending, Problem } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";
import { moment } from "../kit/time.js";
import { Convert } from "./convert.jsx";

export function Detail({ chosen, back }) {
  const link = useLink();
  const { data: detail, error } = useQuery("ticket.show", chosen, "tickets");
  const [unreachable, setUnreachable] = useState();
  const [converting, setConverting] = useState(false);
  const [text, setText] = useDraft(`ticket.${chosen.connection}.${chosen.key}`);
  useEffect(() => {
    link.call("ticket.refresh", chosen).catch(setUnreachable);
  }, [link, chosen]);
  if (!detail)
    return (
      <article>
        <Pending error={error} />
      </article>
    );
  const { ticket, description, comments, moves, read_at } = detail;
  const act = (verb, fields) => link.attempt(`ticket.${verb}`, { ...chosen, ...fields });
  const ignored = ticket.mark === "ignored";
  return (
    <article aria-label={ticket.key}>
      <div class="row muted">
        <Button kind="quiet" icon="back" label="Back to the list" onClick={back} />
        <a href={ticket.url} target="_blank" rel="noreferrer">
          {ticket.key}
        </a>
        {[ticket.status, ticket.priority].filter(Boolean).join(" · ")}
      </div>
      <h2>{ticket.title}</h2>
      <div class="row wrap">
        {ticket.task_id ? (
          <Button
            kind="primary"
            onClick={() => link.navigate({ screen: null, task: ticket.task_id })}
          >
            Open its task
          </Button>
        ) : (
          <>
            <Button kind="primary" onClick={() => setConverting(true)}>
              Convert to a task
            </Button>
            <Button onClick={() => act("mark", { mark: ignored ? "new" : "ignored" })}>
              {ignored ? "Stop ignoring" : "Ignore"}
            </Button>
          </>
        )}
        {moves.map(({ id, name }) => (
          <Button key={id} kind="quiet" onClick={() => act("move", { to: id })}>
            {name}
          </Button>
        ))}
      </div>
      <Problem error={unreachable ?? (ticket.problem && { cause: ticket.problem })} />
      <p class="said">{description || "It has no description."}</p>
      <div class="row">
        <h3 class="grow">Comments</h3>
        <span class="muted">
          {read_at ? `As of ${moment(read_at)}` : !unreachable && "Fetching…"}
        </span>
      </div>
      {comments.map(({ author, body }, index) => (
        <div key={index} class="comment">
          <strong>{author}</strong>
          <p class="said">{body}</p>
        </div>
      ))}
      <textarea
        class="input"
        rows={2}
        aria-label="Your comment"
        placeholder="Write a comment"
        value={text}
        onInput={(e) => setText(e.target.value)}
      />
      <div class="actions">
        <Button
          disabled={!text.trim()}
          onClick={async () => (await act("comment", { text })) && setText("")}
        >
          Comment
        </Button>
      </div>
      {converting && <Convert detail={detail} close={() => setConverting(false)} />}
    </article>
  );
}
