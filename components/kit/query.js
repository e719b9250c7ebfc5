import { useEffect, useState } from "preact/hooks";
import { useLink } from "./mount.jsx";

const WAIT_SECONDS = 30;

/**
 * The result of a reading operation, as {data, error}. It is read again when `fields` change, and
 * when the engine publishes `topic`. For additions, which have no Python feed of their own.
 */
export function useQuery(operation, fields, topic) {
  const result = useSteadyQuery(operation, fields, topic);
  return result.stale ? {} : result;
}

/** The same, but when `fields` change the last result stays, as `stale`, until the next has come. */
export function useSteadyQuery(operation, fields = {}, topic = null) {
  const link = useLink();
  const key = JSON.stringify(fields);
  const [result, setResult] = useState({});
  useEffect(() => {
    let live = true;
    const follow = async () => {
      let changes = topic && (await link.call("changes.read", { task: "" }));
      do {
        if (!changes || changes.reset || changes.topics.includes(topic)) {
          const data = await link.call(operation, JSON.parse(key));
          if (live) setResult({ key, data });
        }
        const next = { after: changes?.number, wait: WAIT_SECONDS, task: "" };
        changes = topic && live && (await link.call("changes.read", next));
      } while (live && topic);
    };
    follow().catch((error) => live && setResult({ key, error }));
    return () => {
      live = false;
    };
  }, [link, operation, key, topic]);
  return { ...result, stale: result.key !== key };
}

/** The answer to `ask(key)`, once typing has paused for `delay` ms. The last one stays meanwhile. */
export function useAnswer(key, ask, delay) {
  const [answer, setAnswer] = useState();
  useEffect(() => {
    let live = true;
    const settle = (result) => live && setAnswer({ key, ...result });
    const send = () =>
      ask(key).then(
        (data) => settle({ data }),
        (error) => settle({ error }),
      );
    const timer = setTimeout(send, answer ? delay : 0);
    return () => {
      live = false;
      clearTimeout(timer);
    };
  }, [key]);
  return { ...answer, stale: answer?.key !== key };
}
