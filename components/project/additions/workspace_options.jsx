import { Card } from "../../kit/parts.jsx";
import { TeamSetup } from "../setup.jsx";

export default ({ workspace }) => (
  <Card
    title="Team"
    about="Quality gates, rules, sub-agents and commands, in the project's .claude folder."
    action={<TeamSetup workspace={workspace.name} />}
  />
);
