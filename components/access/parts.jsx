// What these cards share.
import { useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";

export const thisDevice = () => document.querySelector('meta[name="iwf-device"]')?.content;

export const Card = ({ title, text, action, children }) => (
  <section class="card stack reach" aria-label={title}>
    <div class="row wrap">
      <div class="words">
        <h2>{title}</h2>
        {text && <p class="muted">{text}</p>}
      </div>
      {action}
    </div>
    {children}
  </section>
);

export const Part = ({ title, text, action, children }) => (
  <div class="part stack">
    <div class="row">
      <div class="words">
        <h3>{title}</h3>
        {text && <p class="muted">{text}</p>}
      </div>
      {action}
    </div>
    {children}
  </div>
);

/** It shows its new position while the change is under way, and then what is really so. */
export function Switch({ label, on, disabled, onChange }) {
  const [wanted, setWanted] = useState();
  const flip = async () => {
    setWanted(!on);
    await onChange(!on);
    setWanted();
  };
  return (
    <button
      type="button"
      role="switch"
      class="switch"
      aria-label={label}
      aria-checked={wanted ?? Boolean(on)}
      aria-busy={wanted !== undefined}
      disabled={disabled}
      onClick={() => wanted === undefined && flip()}
    />
  );
}

/** `[call, refusal]`: a refusal stays on its card until the next call, to be read and copied. */
export function useCall() {
  const link = useLink();
  const [refusal, setRefusal] = useState();
  const call = (operation, fields) => {
    setRefusal();
    return link.call(operation, fields).catch((error) => setRefusal(error));
  };
  return [call, refusal, setRefusal];
}

const UNITS = { day: 86400, hour: 3600, minute: 60 };

export function ago(seconds) {
  const age = Date.now() / 1000 - seconds;
  const unit = Object.keys(UNITS).find((name) => age >= UNITS[name] * (name === "minute" ? 2 : 1));
  if (!unit) return "just now";
  return new Intl.RelativeTimeFormat("en").format(-Math.floor(age / UNITS[unit]), unit);
}
