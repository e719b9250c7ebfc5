// One field that names an agent, as rivals, judges and reviewers are named.
import { useId } from "preact/hooks";
import { useQuery } from "./query.js";

export function AgentInput(props) {
  const id = useId();
  const saved = useQuery("agent.list").data ?? [];
  const runtimes = useQuery("runtime.list").data ?? [];
  const usable = runtimes.filter(({ name, problem }) => !problem && name !== "command");
  return (
    <>
      <input class="input" list={id} autocapitalize="off" spellcheck={false} {...props} />
      <datalist id={id}>
        {[...saved, ...usable].map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}
