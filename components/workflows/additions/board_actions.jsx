import { useState } from "preact/hooks";
import { Button, lazy } from "../../kit/parts.jsx";
import { ReviewDrafts, useDrafts } from "../drafts.jsx";

const Goal = lazy(() => import("../planning.jsx"), "Goal");

export default function PlanThis({ workspace }) {
  const [open, setOpen] = useState(false);
  const drafts = useDrafts(workspace);
  return (
    <>
      {drafts.length > 0 ? (
        <ReviewDrafts {...{ workspace, drafts }} />
      ) : (
        <Button
          kind="quiet"
          title="Have an agent split a goal into tasks"
          onClick={() => setOpen(true)}
        >
          Plan this
        </Button>
      )}
      {open && <Goal workspace={workspace} onClose={() => setOpen(false)} />}
    </>
  );
}
