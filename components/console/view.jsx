import { useEffect, useState } from "preact/hooks";
import { useFeed, useParam } from "../kit/mount.jsx";
import { Button, Empty, Failed, Icon, Loading, lazy } from "../kit/parts.jsx";
import { useKeys } from "../kit/reading.js";
import { useAttachments } from "../task_form/attachments.jsx";
import { Composer, takesMessages } from "./composer.jsx";

import { Search } from "./search.jsx";
import { ContextUse, Standing } from "./standing.jsx";
import { Transcript } from "./transcript.jsx";
import { useWindow } from "./window.js";

export { default as css } from "./view.css";

const Raw = lazy(() => import("./raw.jsx"), "Raw");
const BRACES = "M9 4C5 4 8 12 4 12c4 0 1 8 5 8M15 4c4 0 1 8 5 8-4 0-1 8-5 8";

function Conversation({ held, task, wanted }) {
  const { log, standing } = held;
  const [mode, setMode] = useState();
  const [found, setFound] = useState();
  useEffect(() => setFound(/^\d+$/.test(wanted) ? { event: +wanted } : undefined), [wanted]);
  const toggle = (next) => () => {
    setMode(mode === next ? undefined : next);
    setFound();
  };
  const files = useAttachments(`message.${log.id}`);
  useKeys({ "/": () => setMode("search") });
  const tools = (
    <>
      <Button
        icon="search"
        kind="quiet"
        label="Search the transcript (/)"
        onClick={toggle("search")}
      />
      <Button kind="quiet" label="Raw log" aria-pressed={mode === "raw"} onClick={toggle("raw")}>
        <Icon path={BRACES} />
      </Button>
      <ContextUse context={standing.context} />
    </>
  );
  return (
    <div
      class="sheet console"
      {...(task && takesMessages(task) && !task.question && files.handlers)}
    >
      {mode === "raw" ? (
        <Raw id={log.id} />
      ) : (
        <Transcript held={held} found={found} forget={() => setFound()} task={task} />
      )}
      <footer>
        {mode === "search" && <Search id={log.id} show={setFound} close={toggle("search")} />}
        <div class="dock" hidden={mode === "search"}>
          <Standing standing={standing} />
          {task && (
            <Composer task={task} files={files} commands={standing.slash_commands?.commands}>
              {tools}
            </Composer>
          )}
        </div>
      </footer>
    </div>
  );
}

export default function Console() {
  const [taskId, route] = [useParam("task_id"), useParam("route")];
  const held = useWindow();
  const [task, setTask] = useState();
  const [failed, setFailed] = useState();
  useFeed((event, data) => {
    if (event === "task") setTask(data);
    else if (event === "failed" || event === "opened") setFailed(event === "failed" && data);
  });
  if (!taskId) return <Empty title="No task chosen" text="Pick one on the board." />;
  if (failed) return <Failed error={failed} />;
  if (held.log?.id !== taskId) return <Loading />;
  return (
    <Conversation
      key={taskId}
      held={held}
      task={task?.id === taskId ? task : null}
      wanted={route?.event}
    />
  );
}
