import { useState } from "preact/hooks";
import { Select } from "../kit/form.jsx";
import { Field } from "../kit/parts.jsx";
import { useQuery } from "../kit/query.js";

const SEVERAL = "\n";
const WIDE = [
  ["", "Here, or a runner if need be"],
  ["local", "Only here"],
  ["any", "Any free machine"],
  ["remote", "Any runner"],
];

/** Where a task runs. It is not asked until there is a runner. */
export function RunnerField({ value, onInput }) {
  const { data: runners = [] } = useQuery("runner.list");
  const [typing, setTyping] = useState(false);
  if (!runners.length && !value) return null;
  const groups = {
    Runners: runners.map(({ name }) => name),
    Labels: [...new Set(runners.flatMap(({ labels }) => labels)), [SEVERAL, "Several…"]],
  };
  const known = [...WIDE.map(([key]) => key), ...groups.Runners, ...groups.Labels];
  const pick = (event) => (event.target.value === SEVERAL ? setTyping(true) : onInput(event));
  return (
    <Field label="Runs on">
      {typing || !known.includes(value) ? (
        <input
          class="input"
          placeholder="gpu,linux"
          onFocus={() => setTyping(true)}
          {...{ value, onInput }}
        />
      ) : (
        <Select options={WIDE} groups={groups} value={value} onInput={pick} />
      )}
    </Field>
  );
}
