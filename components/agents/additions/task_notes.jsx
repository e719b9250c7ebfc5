import { useElapsed } from "../../kit/hooks.js";
import { useLink } from "../../kit/mount.jsx";
import { Button } from "../../kit/parts.jsx";
import { moment } from "../../kit/time.js";

const Silence = ({ since }) => (
  <div class="callout" data-state="waiting" role="status">
    Silent for {useElapsed(since)}. It may be in a long command, or stuck: abort it and resume.
  </div>
);

function Unlock() {
  const link = useLink();
  const submit = (event) => {
    event.preventDefault();
    const password = event.target.password.value;
    event.target.reset();
    link.attempt("vault.unlock", { password });
  };
  return (
    <form class="row" onSubmit={submit}>
      <input
        class="input grow"
        type="password"
        name="password"
        autocomplete="off"
        aria-label="Bitwarden master password"
        placeholder="Bitwarden master password"
      />
      <Button type="submit">Unlock</Button>
    </form>
  );
}

export default function AgentNotes({ task }) {
  if (task.silent_since) return <Silence since={task.silent_since} />;
  if (task.resumes_at)
    return <p role="status">It resumes by itself at {moment(task.resumes_at)}.</p>;
  return task.cause === "vault" && <Unlock />;
}
