import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useFeed, useLink, useParam } from "../kit/mount.jsx";
import { Button, Empty, Failed, Loading } from "../kit/parts.jsx";
import { Composer } from "./composer.jsx";
import { draw, extend } from "./rows.jsx";

export { default as css } from "./view.css";

const ROWS_AT_TAIL = 400;
const ROWS_WHILE_READING = 5000;
const NEAR_PIXELS = 40;

function Transcript({ log, following, prompt, loadEarlier }) {
  const scroller = useRef();
  const fromBottom = useRef();
  useLayoutEffect(() => {
    const box = scroller.current;
    if (following.current) box.scrollTop = box.scrollHeight;
    else if (fromBottom.current && log.rows[0]?.number < fromBottom.current.first) {
      box.scrollTop = box.scrollHeight - fromBottom.current.pixels;
      fromBottom.current = null;
    }
  });
  useEffect(() => {
    const box = scroller.current;
    const observer = new ResizeObserver(
      () => following.current && box.scrollTo(0, box.scrollHeight),
    );
    observer.observe(box);
    return () => observer.disconnect();
  }, [following]);
  const onScroll = ({ target }) => {
    following.current = target.scrollHeight - target.scrollTop - target.clientHeight < NEAR_PIXELS;
  };
  const earlier = () => {
    const box = scroller.current;
    following.current = false;
    fromBottom.current = { first: log.rows[0].number, pixels: box.scrollHeight - box.scrollTop };
    return loadEarlier();
  };
  return (
    <div class="transcript" role="log" aria-label="Transcript" ref={scroller} onScroll={onScroll}>
      {log.rows[0]?.number > 0 && (
        <Button kind="quiet" onClick={earlier}>
          Show earlier events
        </Button>
      )}
      {prompt && !log.rows.length && <div class="event message">{prompt}</div>}
      {log.rows.map(draw)}
    </div>
  );
}

export default function Console() {
  const link = useLink();
  const taskId = useParam("task_id");
  const [log, setLog] = useState();
  const [task, setTask] = useState();
  const [failed, setFailed] = useState();
  const following = useRef(true);
  useFeed((event, data) => {
    if (event === "opened") {
      following.current = true;
      setFailed();
      setLog({ id: data.id, rows: extend([], data) });
    } else if (event === "more") {
      const kept = following.current ? ROWS_AT_TAIL : ROWS_WHILE_READING;
      setLog((old) => old && { ...old, rows: extend([...old.rows], data).slice(-kept) });
    } else if (event === "task") setTask(data);
    else if (event === "failed") setFailed(data);
  });
  const loadEarlier = async () => {
    const page = await link.act("earlier", log.rows[0].number);
    setLog((old) =>
      old.id === log.id ? { ...old, rows: [...extend([], page), ...old.rows] } : old,
    );
  };
  if (!taskId) return <Empty title="No task chosen" text="Pick one on the board." />;
  if (failed) return <Failed error={failed} />;
  if (log?.id !== taskId) return <Loading />;
  const current = task?.id === taskId ? task : null;
  return (
    <div class="console">
      <Transcript
        log={log}
        following={following}
        prompt={current?.prompt}
        loadEarlier={loadEarlier}
      />
      {current && <Composer task={current} />}
    </div>
  );
}
