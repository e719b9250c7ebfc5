// What the views of runs and of workflows share.
import { useState } from "preact/hooks";
import { useLink, useParam } from "../kit/mount.jsx";
import { Button, capitalised } from "../kit/parts.jsx";

export { default as partsCss } from "./parts.css";

const LOOKS = { succeeded: "done", cancelled: "discarded", skipped: "discarded" };
const LABELS = { todo: "To do", waiting: "Needs you", idle: "Stopped" };
export const look = (state) => LOOKS[state] ?? state;

export const Status = ({ state }) => (
  <span class="state" data-state={look(state)}>
    {LABELS[state] ?? capitalised(state)}
  </span>
);

/** The address's query, and a way to change it that also works outside the page. */
export function useRoute() {
  const link = useLink();
  const given = useParam("route");
  const [own, setOwn] = useState();
  const go = (changes) => {
    setOwn({ over: given, route: { ...route, ...changes } });
    link.navigate(changes);
  };
  const route = own && own.over === given ? own.route : (given ?? {});
  return [route, go];
}

export const Switch = ({ label, options, value, onChange }) => (
  <fieldset class="switch" aria-label={label}>
    {options.map((option) => (
      <Button
        key={option}
        kind="quiet"
        aria-pressed={option === value}
        onClick={() => onChange(option)}
      >
        {option}
      </Button>
    ))}
  </fieldset>
);

export const when = (seconds) =>
  new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
