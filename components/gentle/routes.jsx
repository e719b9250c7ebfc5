import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Select } from "../kit/form.jsx";
import { capitalised } from "../kit/parts.jsx";

const EFFORTS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

function Row({ role, route, onSave }) {
  const [draft, setDraft] = useState({});
  const saves = useRef(0);
  const { model, effort } = { ...route, ...draft };
  const save = async (changes) => {
    const mine = ++saves.current;
    setDraft({ ...draft, ...changes });
    await onSave({ role: role.name, model: model || null, effort: effort || null, ...changes });
    if (mine === saves.current) setDraft({});
  };
  // What was typed for an entry that has changed since must not hide the change.
  useLayoutEffect(() => setDraft({}), [route?.model, route?.effort]);
  return (
    <div class="route">
      <div class="who">
        <strong class="clip">{role.name}</strong>
        <span class="muted clip" title={role.description}>
          {role.description}
        </span>
      </div>
      <input
        class="input"
        list="gentle-models"
        aria-label={`Model of ${role.name}`}
        placeholder="Inherit"
        autocapitalize="off"
        spellcheck={false}
        value={model ?? ""}
        onInput={({ target }) => setDraft({ ...draft, model: target.value })}
        onChange={({ target }) => save({ model: target.value || null })}
      />
      <Select
        aria-label={`Effort of ${role.name}`}
        data-inherited={!effort}
        options={[["", "Inherit"], ...EFFORTS.map((level) => [level, capitalised(level)])]}
        value={effort ?? ""}
        onChange={({ target }) => save({ effort: target.value || null })}
      />
    </div>
  );
}

/** A row for each role, and for each route to a role that has no file. */
export function Routes({ roles, routes, onSave }) {
  const others = Object.keys(routes).filter((name) => !roles.some((role) => role.name === name));
  const all = [...roles, ...others.map((name) => ({ name }))];
  if (!all.length) return <p class="muted">There are no roles yet.</p>;
  return (
    <div class="routes">
      <div class="route heads muted" aria-hidden="true">
        <span>Role</span>
        <span>Model</span>
        <span>Effort</span>
      </div>
      {all.map((role) => (
        <Row key={role.name} role={role} route={routes[role.name]} onSave={onSave} />
      ))}
    </div>
  );
}
