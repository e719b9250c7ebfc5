// What the agent's process printed, before any decoding.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { Button, Empty, Failed, Loading } from "../kit/parts.jsx";

const PAGE_BYTES = 100_000;

export function Raw({ id }) {
  const link = useLink();
  const box = useRef();
  const [request, setRequest] = useState({ stream: "stdout" });
  const [{ text, start, total, error }, setPage] = useState({});
  const { stream } = request;
  useEffect(() => {
    link
      .call("task.raw", { id, limit: PAGE_BYTES, ...request })
      .then(setPage, (refusal) => setPage({ error: refusal }));
  }, [request]);
  useLayoutEffect(() => box.current?.scrollTo(0, box.current.scrollHeight), [text]);
  const from = (byte) => () => setRequest({ stream, start: byte });
  const body = () => {
    if (error) return <Failed error={error} />;
    if (text === undefined) return <Loading />;
    if (!text)
      return (
        <Empty title="Nothing here" text={`The newest process has printed nothing on ${stream}.`} />
      );
    return (
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
      <pre class="raw scroller" tabIndex={0} ref={box}>
        {text}
      </pre>
    );
  };
  return (
    <>
      <div class="toolbar">
        {["stdout", "stderr"].map((name) => (
          <Button
            key={name}
            kind="quiet"
            aria-pressed={name === stream}
            onClick={() => setRequest({ stream: name })}
          >
            {name}
          </Button>
        ))}
        <span class="grow" />
        <Button kind="quiet" disabled={!start} onClick={from(Math.max(start - PAGE_BYTES, 0))}>
          Earlier
        </Button>
        <Button
          kind="quiet"
          disabled={!(start + PAGE_BYTES < total)}
          onClick={from(start + PAGE_BYTES)}
        >
          Later
        </Button>
        <Button kind="quiet" onClick={from(null)}>
          Latest
        </Button>
      </div>
      <div class="body">{body()}</div>
    </>
  );
}
