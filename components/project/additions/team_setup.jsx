import { TeamSetup } from "../setup.jsx";

export default ({ workspace }) => <TeamSetup workspace={workspace} onlyIfMissing />;
