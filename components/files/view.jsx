import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { fileChoice, useChoices, useFoundFiles } from "../kit/choices.jsx";
import { useDraft } from "../kit/draft.js";
import { useLink, useParam, usePushed } from "../kit/mount.jsx";
import { Button, Empty, Loading } from "../kit/parts.jsx";
import { useKeys } from "../kit/reading.js";
import { Tree } from "../kit/tree.jsx";
import { WorkspaceSwitch } from "../kit/workspace.jsx";
import { Editor } from "./editor.jsx";

export { default as css } from "./view.css";

/** A folder is marked if anything in it has changed. */
function statusByKey(status) {
  const marks = new Map(Object.entries(status));
  for (const path of Object.keys(status)) {
    for (const { index } of path.matchAll(/\//g)) marks.set(path.slice(0, index + 1), "modified");
  }
  return marks;
}

function Side({ root, listing, path, open, finder }) {
  const [query, setQuery] = useState("");
  const wanted = query.trim();
  const found = useFoundFiles(root, wanted || null);
  const entries = useMemo(() => listing.paths.map((one) => ({ path: one })), [listing]);
  const marks = useMemo(() => statusByKey(listing.status), [listing]);
  const choose = (chosen) => {
    setQuery("");
    open(chosen);
  };
  // Enter may come before the answer to the last letter.
  const [eager, setEager] = useState(false);
  const current = found.query === wanted;
  const other = { value: wanted, name: wanted, detail: "new or ignored file" };
  const choices = [
    ...found.paths.map(fileChoice),
    ...(current && !found.paths.includes(wanted) ? [other] : []),
  ];
  useEffect(() => {
    if (!eager || !current) return;
    setEager(false);
    choose(choices[0].value);
  }, [eager, current]);
  const { list, field, onKeyDown } = useChoices("Files found", choices, choose);
  const press = (event) => {
    if (event.key === "Enter" && wanted && !current) setEager(true);
    else if (event.key === "Escape" && query) {
      event.preventDefault();
      setQuery("");
    } else onKeyDown(event);
  };
  return (
    <div class="side">
      <div class="finder">
        <WorkspaceSwitch value={root.workspace} />
        <input
          class="input"
          aria-label="Find a file"
          placeholder="Find a file"
          title="Find a file (t)"
          autocapitalize="off"
          spellcheck={false}
          data-autofocus
          ref={finder}
          value={query}
          onInput={({ target }) => setQuery(target.value)}
          onKeyDown={press}
          {...field}
        />
      </div>
      {wanted ? (
        list
      ) : (
        <Tree
          folded
          label="Files"
          entries={entries}
          selected={path}
          describe={(key) => ({ status: marks.get(key) })}
          onOpen={open}
        />
      )}
    </div>
  );
}

function Folder({ root, listing, revision, wanted }) {
  const link = useLink();
  const [path, setPath] = useDraft(`open.${root.task ?? root.workspace}`);
  const finder = useRef();
  useEffect(() => void (wanted && setPath(wanted)), [wanted]);
  const open = (chosen) => {
    setPath(chosen);
    if (link.model.route) link.navigate({ file: chosen || null });
  };
  useKeys({ t: () => (finder.current.checkVisibility() ? finder.current.focus() : open("")) });
  return (
    <div class="sheet">
      <div class={path ? "body editing" : "body"}>
        <Side root={root} listing={listing} path={path} open={open} finder={finder} />
        <div class="page-side">
          {path ? (
            <>
              <div class="toolbar" data-status={listing.status[path]}>
                <span class="mark" />
                <h2 class="clip" title={`${listing.root}/${path}`}>
                  {path}
                </h2>
              </div>
              <Editor key={path} root={root} path={path} revision={revision}>
                <Button kind="narrow-only" icon="back" onClick={() => open("")}>
                  All files
                </Button>
              </Editor>
            </>
          ) : (
            <Empty
              title="No file open"
              text="Pick one in the tree, or press T and type part of its name."
            />
          )}
        </div>
      </div>
    </div>
  );
}

export default function Files() {
  const [task, workspace, route] = [useParam("task_id"), useParam("workspace"), useParam("route")];
  const { listing: pushed, revision, failed } = usePushed();
  const name = task ?? workspace;
  if (!name) return <Empty title="No folder chosen" text="Pick a task or a workspace." />;
  if (failed) return <Empty title={failed.cause} text={failed.remedy} />;
  if (pushed?.of !== name) return <Loading />;
  return (
    <Folder
      key={name}
      root={task ? { task } : { workspace }}
      listing={pushed.listing}
      revision={revision}
      wanted={route?.file}
    />
  );
}
