// Buttons for what the engine says can be done with a task.
import { useLink } from "./mount.jsx";
import { Button, ConfirmButton, capitalised } from "./parts.jsx";

const CONFIRMATIONS = {
  discard: [
    "Discard this task?",
    "Its agent stops, and its worktree and branch go. Restore brings back all but ignored files.",
  ],
  delete: ["Delete this task?", "Its prompt is deleted too. This cannot be undone."],
};

export function Verb({ task, verb, kind }) {
  const link = useLink();
  if (!task.verbs.includes(verb)) return null;
  const run = () => link.attempt(`task.${verb}`, { id: task.id });
  const [question, detail] = CONFIRMATIONS[verb] ?? [];
  return question ? (
    <ConfirmButton question={question} detail={detail} onConfirm={run}>
      {capitalised(verb)}
    </ConfirmButton>
  ) : (
    <Button kind={kind} onClick={run}>
      {capitalised(verb)}
    </Button>
  );
}

/** The view to open a task in: null is its console. */
export const viewFor = ({ state }) => (state === "awaiting_review" ? "diff" : null);
