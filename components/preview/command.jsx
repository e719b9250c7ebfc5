import { Field } from "../kit/parts.jsx";

export const RunCommand = (props) => (
  <Field label="Run command, for previews">
    <input
      class="input code"
      name="run"
      placeholder="npm run dev -- --port $PORT"
      autocapitalize="off"
      spellcheck={false}
      {...props}
    />
  </Field>
);
