// What the views of runs and of workflows share.
import { capitalised, StateLabel } from "../kit/parts.jsx";

export { default as partsCss } from "./parts.css";

const LOOKS = { succeeded: "done", cancelled: "discarded", skipped: "discarded" };
const LABELS = { todo: "To do", waiting: "Needs you", idle: "Stopped" };
export const look = (state) => LOOKS[state] ?? state;

export const Status = ({ state }) => (
  <StateLabel state={look(state)}>{LABELS[state] ?? capitalised(state)}</StateLabel>
);
