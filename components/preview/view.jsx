import { useEffect, useState } from "preact/hooks";
import { useLink, useParam, usePushed } from "../kit/mount.jsx";
import { Button, Empty, Failed, Loading, Problem } from "../kit/parts.jsx";
import { Screen } from "../terminal/screen.jsx";
import { RunCommand } from "./command.jsx";

export { default as css } from "./view.css";

function Setup({ preview: { id, command }, path, done }) {
  const link = useLink();
  const start = async (event) => {
    event.preventDefault();
    const run = event.target.elements.run.value;
    const saved = await link.attempt("workspace.add", { path, run });
    if (saved && (await link.attempt("preview.start", { id }))) done();
  };
  return (
    <Empty
      title="Try this task's version"
      text="The command runs in the task's worktree, with a free port in $PORT, and stops when the task is merged or discarded. It is saved for the whole workspace."
    >
      <form class="stack" onSubmit={start}>
        <RunCommand defaultValue={command} required />
        <button type="submit" class="button primary">
          Start preview
        </button>
      </form>
    </Empty>
  );
}

/** `{href}` or `{error}`. On iwf's own page, the server knows which address this browser reaches. */
function useAddress({ id, url }) {
  const [answer, setAnswer] = useState({});
  useEffect(() => {
    if (!url || !window.iwf) return;
    const ask = async () => {
      const reply = await window.iwf.fetch(`preview/${id}`, { method: "POST" });
      const body = await reply.json();
      return reply.ok ? { href: body } : body;
    };
    const failed = () => ({ error: { cause: "iwf did not answer.", remedy: "Reload the page." } });
    ask()
      .catch(failed)
      .then((found) => setAnswer({ url, ...found }));
  }, [id, url]);
  if (!window.iwf) return { href: url };
  return answer.url === url ? answer : {};
}

function Run({ preview, path }) {
  const link = useLink();
  const [editing, setEditing] = useState(false);
  const { id, command, running, port, terminal, status } = preview;
  const { href, error } = useAddress(preview);
  if (!terminal || editing)
    return <Setup preview={preview} path={path} done={() => setEditing(false)} />;
  const ended = status === null ? "Stopped" : `Ended with status ${status}`;
  return (
    <div class="sheet">
      <div class="toolbar">
        <span
          class="state"
          role="status"
          data-state={running ? "idle" : status ? "failed" : "todo"}
        >
          {running ? `Running on port ${port}` : ended}
        </span>
        <code class="grow clip muted">{command}</code>
      </div>
      {error && (
        <div class="no-way-in">
          <Problem error={error} />
        </div>
      )}
      <Screen key={terminal} terminal={terminal} label="Preview log" />
      <footer class="bottom actions">
        {running ? (
          <>
            <Button onClick={() => link.attempt("preview.stop", { id })}>Stop</Button>
            {href && (
              <a class="button primary" href={href} target="_blank" rel="noopener noreferrer">
                Open preview
              </a>
            )}
          </>
        ) : (
          <>
            <Button onClick={() => setEditing(true)}>Change the command</Button>
            <Button kind="primary" onClick={() => link.attempt("preview.start", { id })}>
              Start again
            </Button>
          </>
        )}
      </footer>
    </div>
  );
}

export default function Preview() {
  const taskId = useParam("task_id");
  const { page, failed } = usePushed();
  if (!taskId) return <Empty title="No task chosen" text="Pick one on the board." />;
  if (failed) return <Failed error={failed} />;
  return page?.preview.id === taskId ? <Run key={taskId} {...page} /> : <Loading />;
}
