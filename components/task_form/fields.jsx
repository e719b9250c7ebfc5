// The fields of limits.

import { Checkbox } from "../kit/form.jsx";
import { Field } from "../kit/parts.jsx";

const LIMITS = {
  max_cost: "Money, US$",
  max_minutes: "Time a turn, min",
  max_silence: "Silence, min",
  max_memory: "Memory, MB",
  max_cpu: "CPU, cores",
};

export const SandboxSwitch = (props) => (
  <Checkbox {...props}>
    Sandbox <span class="muted">Only the task's own files can be changed</span>
  </Checkbox>
);

const isEmpty = (value) => (value ?? "") === "";

export const limitsIn = (values) =>
  Object.fromEntries(
    Object.keys(LIMITS).map((name) => [name, isEmpty(values[name]) ? null : +values[name]]),
  );

export const emptyLimitsIn = (values) =>
  Object.keys(LIMITS).filter((name) => isEmpty(values[name]));

/** `defaults` are the limits that hold where a field is empty. */
export const LimitFields = ({ bind, defaults = {} }) => (
  <div class="limits">
    {Object.entries(LIMITS).map(([name, label]) => (
      <Field key={name} label={label}>
        <input
          class="input"
          type="number"
          inputMode="decimal"
          min="0"
          step="any"
          placeholder={defaults[name] || "No limit"}
          {...bind(name)}
        />
      </Field>
    ))}
  </div>
);

export const ENFORCERS = {
  cgroups: "Control groups enforce CPU and memory here. An agent is held to its share of CPU.",
  watcher:
    "A watcher enforces CPU and memory here, while iwf runs. It stops an agent that is over its " +
    "memory, or stays over its CPU.",
};
