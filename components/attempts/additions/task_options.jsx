import { AgentInput } from "../../kit/agent_input.jsx";
import { Checkbox } from "../../kit/form.jsx";
import { Field } from "../../kit/parts.jsx";

export default function BestOf({ values, extra, set }) {
  if (values.id) return null;
  const several = ({ attempts = 1, rival = [] }) => attempts > 1 || rival.length > 0;
  const change = (fields) =>
    set(several({ ...extra, ...fields }) ? fields : { ...fields, judge: null, keep_best: false });
  const names = (text) => text.split(",").filter((name) => name.trim());
  return (
    <>
      <Field label="Best of N: rival agents">
        <AgentInput
          placeholder="Such as codex, claude:opus"
          onInput={({ target }) => change({ rival: names(target.value) })}
        />
      </Field>
      <Field label="Attempts by each agent">
        <input
          class="input"
          type="number"
          min="1"
          defaultValue="1"
          onInput={({ target }) => change({ attempts: +target.value || 1 })}
        />
      </Field>
      {several(extra) && (
        <>
          <Field label="Judge">
            <AgentInput placeholder="None" onInput={({ target }) => set({ judge: target.value })} />
          </Field>
          <Checkbox onChange={(keep_best) => set({ keep_best })}>
            Keep the best without asking
          </Checkbox>
        </>
      )}
    </>
  );
}
