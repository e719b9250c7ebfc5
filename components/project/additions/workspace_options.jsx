import { TeamSetup } from "../setup.jsx";

export default ({ workspace }) => (
  <div class="row wrap">
    <span class="muted grow">Team: rules, gates, sub-agents and commands in .claude</span>
    <TeamSetup workspace={workspace.name} />
  </div>
);
