// An agent's edit as a small diff.
import { useEffect, useRef, useState } from "preact/hooks";
import { PlainLines } from "../diff/lines.jsx";
import { useLink } from "../kit/mount.jsx";
import { Problem, plural } from "../kit/parts.jsx";
import { useNear } from "../kit/reading.js";

const FIRST_LINES = 10;
const MOST_LINES = 10_000;
const LINE_PIXELS = 20;

export function EditDiff({ edit, named, whole }) {
  const link = useLink();
  const element = useRef();
  const near = useNear(element, whole);
  const [all, setAll] = useState(false);
  const [{ lines, total, error }, setHunks] = useState({});
  const limit = whole || all ? MOST_LINES : FIRST_LINES;
  useEffect(() => {
    if (near)
      link
        .call("text.compare", { ...edit, limit })
        .then(setHunks, (refusal) => setHunks({ error: refusal }));
  }, [near, limit]);
  const expected = () =>
    `${edit.old}\n${edit.new}`.trim().split("\n", FIRST_LINES).length * LINE_PIXELS;
  return (
    <div class="edit" ref={element} style={lines || error ? "" : `min-height:${expected()}px`}>
      {named && <div class="edit-path clip">{edit.path}</div>}
      {lines && <PlainLines lines={lines} />}
      <Problem error={error} />
      {lines?.length < total && (
        <button
          type="button"
          class="more"
          disabled={lines.length === MOST_LINES}
          onClick={() => setAll(true)}
        >
          {plural(total - lines.length, "more line")}
        </button>
      )}
    </div>
  );
}
