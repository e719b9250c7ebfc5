import { useLink } from "../../kit/mount.jsx";
import { Button } from "../../kit/parts.jsx";
import { useQuery } from "../../kit/query.js";

export default function LandsByPullRequest({ task }) {
  const link = useLink();
  const { data: workspaces } = useQuery("workspace.list");
  const byPullRequest = workspaces?.find(({ name }) => name === task.workspace)?.land_by === "pr";
  if (!byPullRequest || task.state !== "awaiting_review") return null;
  return (
    <div class="row remark">
      <span class="muted grow">This workspace lands its work by pull request.</span>
      <Button onClick={() => link.navigate({ task: task.id, view: "pr" })}>Go to the PR</Button>
    </div>
  );
}
