// A list of suggestions for a text field, which keeps the focus and the keys.
import { useEffect, useRef, useState } from "preact/hooks";
import { useLink } from "./mount.jsx";

/** The paths that fit `query`, with the query that they answer. Null asks for none. */
export function useFoundFiles(root, query) {
  const link = useLink();
  const [found, setFound] = useState({ paths: [] });
  useEffect(() => {
    let live = query !== null;
    const show = (paths) => live && setFound({ paths, query });
    if (live) link.call("files.find", { ...root, query, limit: 30 }).then(show, () => show([]));
    else setFound({ paths: [] });
    return () => {
      live = false;
    };
  }, [link, root.task, root.workspace, query]);
  return found;
}

/** `choices` are {value, name, detail}. Spread `field` on the input, and call `onKeyDown` from it. */
export function useChoices(label, choices, choose, kind = "") {
  const [moved, setMoved] = useState();
  const at = Math.max(
    choices.findIndex((choice) => choice.value === moved),
    0,
  );
  const box = useRef();
  useEffect(() => void box.current?.children[at]?.scrollIntoView({ block: "nearest" }), [at]);
  const onKeyDown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const takes = ["Enter", "Tab"].includes(event.key) && !event.shiftKey && !event.isComposing;
    if (!choices.length || !(step || takes)) return false;
    event.preventDefault();
    step ? setMoved(choices.at((at + step) % choices.length).value) : choose(choices[at].value);
    return true;
  };
  const list = choices.length > 0 && (
    <div class={`choices ${kind}`} id="choices" role="listbox" aria-label={label} ref={box}>
      {choices.map(({ value, name, detail }, index) => (
        <button
          type="button"
          role="option"
          key={value}
          id={`choice-${index}`}
          tabIndex={-1}
          aria-selected={index === at}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => choose(value)}
        >
          <span class="clip">{name}</span> <span class="clip grow muted">{detail}</span>
        </button>
      ))}
    </div>
  );
  const field = list ? { "aria-controls": "choices", "aria-activedescendant": `choice-${at}` } : {};
  return { list, field, onKeyDown };
}

export function fileChoice(path) {
  const cut = path.lastIndexOf("/");
  return { value: path, name: path.slice(cut + 1), detail: path.slice(0, Math.max(cut, 0)) };
}
