import { FormDialog } from "../kit/form.jsx";
import { Field } from "../kit/parts.jsx";

export const NameDialog = ({ name, onName, ...rest }) => (
  <FormDialog small onSubmit={(fields) => onName(fields.name.trim())} {...rest}>
    <Field label="Name">
      <input class="input" name="name" defaultValue={name} autocapitalize="off" required />
    </Field>
  </FormDialog>
);

export const RoleDialog = ({ onRole, onClose }) => (
  <FormDialog
    title="New role"
    verb="Create"
    onClose={onClose}
    onSubmit={(fields) => onRole({ ...fields, tools: fields.tools.match(/[^\s,]+/g) ?? [] })}
  >
    <Field label="Name">
      <input class="input" name="role" placeholder="docs-writer" autocapitalize="off" required />
    </Field>
    <Field label="When to use it">
      <input class="input" name="description" />
    </Field>
    <Field label="Tools">
      <input class="input" name="tools" defaultValue="read, grep, find, edit, write" />
    </Field>
    <Field label="Instructions">
      <textarea class="input" name="prompt" rows="6" required />
    </Field>
  </FormDialog>
);
