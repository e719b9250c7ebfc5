import { useEffect, useState } from "preact/hooks";
import { useLink } from "./mount.jsx";

const WAIT_SECONDS = 30;

/**
 * The result of a reading operation, as {data, error}. It is read again when `fields` change, and
 * when the engine publishes `topic`. For additions, which have no Python feed of their own.
 */
export function useQuery(operation, fields = {}, topic = null) {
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
  return result.key === key ? result : {};
}
