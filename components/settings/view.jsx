import SettingsCards from "additions:settings_cards";
import { useLink } from "../kit/mount.jsx";
import { Field } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";

export const css = "";

export default function Settings() {
  const link = useLink();
  const { data: config } = useQuery("config.show", {}, "config");
  return (
    <div class="page">
      <div class="stack">
        <section class="card">
          <Field label="Agents that may work at once, across all workspaces">
            <input
              class="input short"
              type="number"
              min="1"
              value={config?.max_agents}
              onChange={({ target }) => link.attempt("config.set", { max_agents: +target.value })}
            />
          </Field>
        </section>
        <SettingsCards />
      </div>
    </div>
  );
}
