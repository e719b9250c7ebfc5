import { ReviewDrafts, useDrafts } from "../drafts.jsx";

function Proposed({ task: { id, workspace } }) {
  const drafts = useDrafts(workspace).filter(({ proposed_by }) => proposed_by === id);
  return (
    drafts.length > 0 && (
      <div class="row">
        <span class="muted">Its plan is ready.</span>
        <ReviewDrafts kind="primary" {...{ workspace, drafts }} />
      </div>
    )
  );
}

export default ({ task }) => task.plans && <Proposed task={task} />;
