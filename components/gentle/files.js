import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";

/**
 * The content of a file that other programs edit too. It is read again when the window regains
 * focus. `change` sends edits one at a time, each with the version that the last one left.
 */
export function useFile(reading) {
  const link = useLink();
  const [state, setState] = useState({});
  const version = useRef();
  const queue = useRef(Promise.resolve());
  const inTurn = useCallback((work) => {
    const result = queue.current.then(work);
    queue.current = result.catch(() => {});
    return result;
  }, []);
  const show = useCallback((data) => {
    version.current = data.version;
    setState({ data });
    return data;
  }, []);
  const read = useCallback(
    () => link.call(reading, {}).then(show, (error) => setState({ error })),
    [link, reading, show],
  );
  const reload = useCallback(() => inTurn(read), [inTurn, read]);
  useEffect(() => {
    reload();
    addEventListener("focus", reload);
    return () => removeEventListener("focus", reload);
  }, [reload]);
  const change = (operation, fields) =>
    inTurn(() =>
      link.call(operation, { ...fields, seen: version.current }).then(show, async (error) => {
        await read();
        throw error;
      }),
    );
  return { ...state, change, reload };
}

/** Calls `use` with the text of a file that the user picks. */
export function pickFile(use) {
  const input = Object.assign(document.createElement("input"), { type: "file", accept: ".json" });
  input.onchange = async () => use(await input.files[0].text());
  input.click();
}
