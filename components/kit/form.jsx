// Form controls, and the dialog that submits them.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLink } from "./mount.jsx";
import { Button, Dialog, Problem } from "./parts.jsx";

/** Spread `bind(name)` on the control that edits `values[name]`. */
export function useForm(initial) {
  const [values, setValues] = useState(initial);
  const set = (changes) => setValues((old) => ({ ...old, ...changes }));
  const bind = (name) => ({
    value: values[name] ?? "",
    onInput: ({ target }) => set({ [name]: target.value }),
  });
  return { values, set, bind };
}

/** `[call, refusal]`: a refusal stays until the next call, to be read and copied. */
export function useCall() {
  const link = useLink();
  const [refusal, setRefusal] = useState();
  const call = (operation, fields) => {
    setRefusal();
    return link.call(operation, fields).catch((error) => setRefusal(error));
  };
  return [call, refusal, setRefusal];
}

const Options = ({ options }) =>
  options.map((option) => {
    const [value, label] = Array.isArray(option) ? option : [option, option];
    return (
      <option key={value} value={value}>
        {label}
      </option>
    );
  });

/** An option is a name, or [value, label]. `groups` has more of them, by heading. */
export const Select = ({ kind = "", options = [], groups = {}, ...rest }) => (
  <select class={`input ${kind}`} {...rest}>
    <Options options={options} />
    {Object.entries(groups).map(
      ([label, members]) =>
        members.length > 0 && (
          <optgroup key={label} label={label}>
            <Options options={members} />
          </optgroup>
        ),
    )}
  </select>
);

/** `onChange` gets whether it is now ticked. */
export const Checkbox = ({ onChange, children, ...rest }) => (
  <label class="row checkbox">
    <input type="checkbox" onChange={({ target }) => onChange?.(target.checked)} {...rest} />
    <span>{children}</span>
  </label>
);

/** A choice of one among a few, in a row. An option is a name, or [value, label]. */
export function Segments({ label, options, value, onChange }) {
  const strip = useRef();
  useLayoutEffect(() => {
    const { offsetLeft = 0, offsetWidth = 0 } =
      strip.current.querySelector("[aria-pressed=true]") ?? {};
    strip.current.scrollLeft = offsetLeft - (strip.current.clientWidth - offsetWidth) / 2;
  }, [value]);
  return (
    <fieldset class="segments sideways" aria-label={label} ref={strip}>
      {options.map((option) => {
        const [key, name] = Array.isArray(option) ? option : [option, option];
        return (
          <Button key={key} kind="quiet" aria-pressed={key === value} onClick={() => onChange(key)}>
            {name}
          </Button>
        );
      })}
    </fieldset>
  );
}

/** Fields that are drawn once they are first unfolded. At a dialog's foot they scroll into sight. */
export function More({ title, about, children }) {
  const [opened, setOpened] = useState(0);
  const details = useRef();
  useLayoutEffect(() => {
    if (opened) details.current.scrollIntoView({ block: "nearest" });
  }, [opened]);
  return (
    <details
      class="more"
      ref={details}
      onToggle={({ target }) => target.open && setOpened(opened + 1)}
    >
      <summary>
        {title} {about && <span class="hint">{about}</span>}
      </summary>
      {opened > 0 && <div class="stack">{children}</div>}
    </details>
  );
}

/**
 * `onSubmit` gets the fields that have a name. When its promise is
 * kept the dialog closes; a refusal is shown, and loses nothing. `more` are buttons before `verb`.
 */
export function FormDialog({
  verb,
  disabled,
  problem,
  more,
  onSubmit,
  onClose,
  onCancel = onClose,
  children,
  ...rest
}) {
  const [refusal, setRefusal] = useState();
  const [busy, setBusy] = useState(false);
  const underWay = useRef();
  const submit = async (event) => {
    event.preventDefault();
    event.stopPropagation();
    if (disabled || underWay.current) return;
    underWay.current = true;
    setBusy(true);
    setRefusal();
    const fields = Object.fromEntries(new FormData(event.currentTarget));
    await onSubmit(fields).then(() => onClose(), setRefusal);
    underWay.current = false;
    setBusy(false);
  };
  const onKeyDown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.defaultPrevented)
      return;
    event.preventDefault();
    event.currentTarget.requestSubmit();
  };
  return (
    <Dialog onSubmit={submit} onKeyDown={onKeyDown} onClose={() => onClose()} {...rest}>
      {children}
      <div class="actions pinned">
        <Problem error={refusal ?? problem} />
        <Button kind="quiet" onClick={() => onCancel()}>
          Cancel
        </Button>
        {more}
        <Button kind="primary" type="submit" disabled={disabled || busy}>
          {verb}
        </Button>
      </div>
    </Dialog>
  );
}
