// The tasks that agents have proposed, to accept or delete all at once.
import { useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { Button, ConfirmButton, Dialog, plural } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";

function Drafts({ workspace, drafts, onClose }) {
  const link = useLink();
  // By id, so that a draft that comes in meanwhile is not accepted unseen.
  const act = (verb, more) =>
    link
      .attempt(`plan.${verb}`, { workspace, task: drafts.map(({ id }) => id), ...more })
      .then(onClose);
  const titles = Object.fromEntries(drafts.map(({ id, title }) => [id, title]));
  return (
    <Dialog title={plural(drafts.length, "draft")} onClose={onClose}>
      <p class="muted">To change one first, open its card on the board.</p>
      <ol style="margin: 0; padding-left: 22px; overflow-wrap: anywhere">
        {drafts.map(({ id, title, after }) => (
          <li key={id}>
            {title}
            <span class="muted">
              {Object.keys(after).map((key) => ` · after ${titles[key] ?? key}`)}
            </span>
          </li>
        ))}
      </ol>
      <div class="actions">
        <ConfirmButton question="Delete these drafts?" onConfirm={() => act("dismiss")}>
          Delete all
        </ConfirmButton>
        <Button onClick={() => act("accept")}>Accept all</Button>
        <Button kind="primary" onClick={() => act("accept", { start: true })}>
          Accept and start
        </Button>
      </div>
    </Dialog>
  );
}

export const useDrafts = (workspace) =>
  useQuery("task.list", { workspace, state: ["draft"] }, "drafts").data ?? [];

export function ReviewDrafts({ workspace, drafts, kind }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button kind={kind} onClick={() => setOpen(true)}>
        Review {plural(drafts.length, "draft")}
      </Button>
      {open && <Drafts {...{ workspace, drafts }} onClose={() => setOpen(false)} />}
    </>
  );
}
