import { useLink, usePushed } from "../kit/mount.jsx";
import { Button, Empty, Loading } from "../kit/parts.jsx";
import { useRoute } from "../kit/route.js";
import { SpecPage } from "./spec.jsx";
import { TeamPage } from "./team.jsx";

export { default as css } from "./view.css";

export default function Teams() {
  const link = useLink();
  const [route, navigate] = useRoute();
  const { team, spec, failed } = usePushed();
  const go = (changes) => {
    navigate({ screen: "teams", ...changes });
    for (const [name, value] of Object.entries(changes)) link.model[name] = value;
  };
  if (failed) {
    return (
      <Empty title={failed.cause} text={failed.remedy}>
        {route.spec && <Button onClick={() => go({ spec: null })}>All specs</Button>}
      </Empty>
    );
  }
  if (route.spec) return spec?.asked === route.spec ? <SpecPage {...spec} go={go} /> : <Loading />;
  if (!team) return <Loading />;
  if (team.team) return <TeamPage {...team} go={go} />;
  return (
    <Empty title="No workspace yet" text="A team works on one of your repositories.">
      <Button kind="primary" onClick={() => link.navigate({ screen: "workspaces" })}>
        Add a workspace
      </Button>
    </Empty>
  );
}
