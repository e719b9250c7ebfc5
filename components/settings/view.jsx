import AccessCards from "additions:settings_access";
import AgentCards from "additions:settings_agents";
import GeneralCards from "additions:settings_cards";
import ConnectionCards from "additions:settings_connections";
import NotificationCards from "additions:settings_notifications";
import { Segments } from "../kit/form.jsx";
import { useLink } from "../kit/mount.jsx";
import { Card, capitalised, PageHead } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";
import { useRoute } from "../kit/route.js";

export const css = ".segments { margin-bottom: 4px }";

function General() {
  const link = useLink();
  const { data: config } = useQuery("config.show", {}, "config");
  return (
    <>
      <Card
        title="Agents at once"
        about="Across all workspaces. Further tasks wait in the queue."
        action={
          <input
            class="input short"
            aria-label="Agents that may work at once"
            type="number"
            min="1"
            key={config?.max_agents}
            defaultValue={config?.max_agents}
            onChange={({ target }) => link.attempt("config.set", { max_agents: +target.value })}
          />
        }
      />
      <GeneralCards />
    </>
  );
}

const SECTIONS = {
  general: General,
  agents: AgentCards,
  access: AccessCards,
  notifications: NotificationCards,
  connections: ConnectionCards,
};

export default function Settings() {
  const [route, go] = useRoute();
  const section = Object.hasOwn(SECTIONS, route.section) ? route.section : "general";
  const Cards = SECTIONS[section];
  return (
    <div class="page">
      <PageHead title="Settings" />
      <div class="stack">
        <Segments
          label="Sections"
          options={Object.keys(SECTIONS).map((key) => [key, capitalised(key)])}
          value={section}
          onChange={(key) => go({ section: key })}
        />
        <Cards />
      </div>
    </div>
  );
}
