import { Field } from "../kit/parts.jsx";

export const RunCommand = (props) => (
  <Field label="Run command, for previews">
    <input
      class="input"
      name="run"
      style="font-family:var(--mono)"
      placeholder="npm run dev -- --port $PORT"
      autocapitalize="off"
      spellcheck={false}
      {...props}
    />
  </Field>
);
