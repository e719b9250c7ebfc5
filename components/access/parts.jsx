// What these cards share.
import { useState } from "preact/hooks";

export const thisDevice = () => document.querySelector('meta[name="iwf-device"]')?.content;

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
