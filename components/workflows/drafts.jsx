// The tasks that agents have proposed, to accept or delete all at once.
import { useState } from "preact/hooks";
import { Button, lazy, plural } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";

const Drafts = lazy(() => import("./planning.jsx"), "Drafts");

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
