// One open file. Unsaved text outlasts a reload, and a change on disk is never overwritten unseen.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useDraft } from "../kit/draft.js";
import { useLink } from "../kit/mount.jsx";
import { Button, ConfirmButton, Empty, Loading } from "../kit/parts.jsx";
import { byTouch } from "../kit/reading.js";
import { Code } from "./code.js";

function Page({ root, disk, setDisk, reread, children }) {
  const link = useLink();
  const { path } = disk;
  const [stored, store] = useDraft(`file.${root.task ?? root.workspace}.${path}`);
  // The draft is {text, version}: what was typed, and the version that it began from.
  const [draft, setDraft] = useState(() => (stored ? JSON.parse(stored) : null));
  const [comparing, setComparing] = useState(false);
  const host = useRef();
  const code = useRef();
  const now = useRef();
  const keep = (next) => {
    now.current.draft = next;
    setDraft(next);
    store(next ? JSON.stringify(next) : "");
  };
  const save = async (version = now.current.draft?.version) => {
    if (!now.current.draft || now.current.saving) return;
    const { text } = code.current;
    now.current.saving = true;
    const saved = await link.attempt("files.save", { ...root, path, text, version });
    now.current.saving = false;
    if (!saved) return reread();
    keep(code.current.text === text ? null : { text: code.current.text, version: saved.version });
    setDisk(saved);
  };
  const edited = (text) => {
    const { disk: current, draft: before } = now.current;
    keep(text === (current.text ?? "") ? null : { text, version: (before ?? current).version });
  };
  now.current = { saving: now.current?.saving, disk, draft, save, edited };

  useLayoutEffect(() => {
    code.current = new Code({
      parent: host.current,
      path,
      text: draft?.text ?? disk.text ?? "",
      head: disk.committed ?? "",
      onChange: (text) => now.current.edited(text),
      onSave: () => now.current.save(),
    });
    if (!byTouch()) code.current.view.focus();
    return () => code.current.view.destroy();
  }, []);
  useLayoutEffect(() => {
    if (!draft) code.current.text = disk.text ?? "";
    else if (draft.text === disk.text) keep(null);
  }, [disk.version, Boolean(draft)]);
  useEffect(() => code.current.setHead(disk.committed ?? ""), [disk.committed]);
  const clash = draft && draft.version !== disk.version && !now.current.saving;
  const rival = clash && comparing ? (disk.text ?? "") : null;
  useEffect(() => code.current.compareWith(rival), [rival]);

  const state = draft
    ? "Not saved"
    : disk.text === null
      ? "Not on disk: type to create it"
      : disk.format;
  return (
    <>
      {clash && (
        <div class="clash row wrap" role="alert">
          <span class="grow">This file has changed on disk since you began to edit it.</span>
          <Button aria-pressed={comparing} onClick={() => setComparing(!comparing)}>
            Compare
          </Button>
          <ConfirmButton
            kind=""
            question="Replace the file on disk?"
            detail="It gets the text in the editor. Changes on disk that the editor lacks are lost."
            onConfirm={() => save(disk.version)}
          >
            Save mine
          </ConfirmButton>
        </div>
      )}
      <div class="code" ref={host} />
      <footer class="bottom row">
        {children}
        <span class="grow clip muted" role="status">
          {state}
        </span>
        {draft && (
          <ConfirmButton
            question="Drop your edits?"
            detail="The editor goes back to the file on disk."
            onConfirm={async () => keep(null)}
          >
            Revert
          </ConfirmButton>
        )}
        <Button kind="primary" title="Ctrl+S" disabled={!draft || clash} onClick={() => save()}>
          Save
        </Button>
      </footer>
    </>
  );
}

/** The file is read again with each `revision` of its folder. */
export function Editor({ root, path, revision, children }) {
  const link = useLink();
  const [{ disk, error }, setState] = useState({});
  const reads = useRef(0);
  const setDisk = (found) => {
    reads.current++;
    setState({ disk: found });
  };
  const reread = () => {
    const number = ++reads.current;
    const settle = (state) => number === reads.current && setState(state);
    return link.call("files.read", { ...root, path }).then(
      (found) => settle({ disk: found }),
      (refusal) => settle({ error: refusal }),
    );
  };
  useEffect(() => void reread(), [revision]);
  if (error) {
    return (
      <Empty title={error.cause} text={error.remedy}>
        {children}
      </Empty>
    );
  }
  if (!disk) return <Loading />;
  return (
    <Page root={root} disk={disk} setDisk={setDisk} reread={reread}>
      {children}
    </Page>
  );
}
