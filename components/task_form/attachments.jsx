// Files for a prompt or a message: pasted, dropped, picked or photographed.
import { useRef, useState } from "preact/hooks";
import { useDraft } from "../kit/draft.js";
import { useLink } from "../kit/mount.jsx";
import { Button, Icon, Problem } from "../kit/parts.jsx";
import css from "./attachments.css";

const CLIP =
  "M20 11l-8.5 8.5a5 5 0 01-7-7L13 4a3.3 3.3 0 014.7 4.7l-8.5 8.5a1.7 1.7 0 01-2.4-2.4L14.5 7";
const CAMERA = "M4 8h3l2-3h6l2 3h3v11H4zM12 10a3 3 0 100 6 3 3 0 000-6";
// The server's limit. A far larger message would close the page's connection instead.
const MAX_BYTES = 25e6;
const PHOTO = { bytes: 3.5e6, pixels: 2400 };

/** Models take pictures of a few megabytes, and phones make larger ones. */
async function shrunk(file) {
  if (file.type !== "image/jpeg" || file.size <= PHOTO.bytes) return file;
  const image = await createImageBitmap(file).catch(() => null);
  if (!image) return file;
  const scale = Math.min(1, PHOTO.pixels / Math.max(image.width, image.height));
  const canvas = new OffscreenCanvas(image.width * scale, image.height * scale);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.88 });
}

const base64 = (blob) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(blob.size ? reader.result.split(",").pop() : "");
    reader.onerror = () => reject({ cause: "That could not be read.", remedy: "Is it a folder?" });
    reader.readAsDataURL(blob);
  });

const parsed = (stored) => (stored ? JSON.parse(stored) : []);

/**
 * The files of the draft `key`. Spread `handlers` on whatever takes pastes and drops, and send `ids`
 * as `attach`.
 */
export function useAttachments(key) {
  const link = useLink();
  const [stored, store] = useDraft(`files.${key}`);
  const [uploading, setUploading] = useState([]);
  const [error, setError] = useState();
  const [over, setOver] = useState(false);
  const change = (how) =>
    store((old) => {
      const list = how(parsed(old));
      return list.length ? JSON.stringify(list) : "";
    });
  const remove = (ids) => change((list) => list.filter(({ id }) => !ids.includes(id)));
  const upload = async (file) => {
    setUploading((old) => [...old, file]);
    try {
      const blob = await shrunk(file);
      if (blob.size > MAX_BYTES) {
        throw { cause: `${file.name} is over 25 MB.`, remedy: "Name its path in the text." };
      }
      const fields = { name: file.name, data: await base64(blob) };
      const kept = await link.call("attachment.upload", fields);
      change((list) => [...list, kept]);
    } catch (refusal) {
      setError(refusal);
    }
    setUploading((old) => old.filter((other) => other !== file));
  };
  const add = (files) => {
    setError();
    for (const file of files) upload(file);
  };
  const take = (event, files) => {
    if (!files?.length) return;
    event.preventDefault();
    add(files);
  };
  const items = parsed(stored);
  const ids = items.map(({ id }) => id);
  const hover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    setOver(true);
  };
  return {
    ...{ items, uploading, ids, error, add, remove },
    busy: uploading.length > 0,
    clear: () => remove(ids),
    handlers: {
      "data-dropping": over || undefined,
      // Office programs put a picture of the copied text beside the text.
      onPaste: (event) =>
        !event.clipboardData.types.includes("text/rtf") && take(event, event.clipboardData.files),
      onDrop: (event) => {
        setOver(false);
        take(event, event.dataTransfer.files);
      },
      onDragOver: hover,
      onDragLeave: (event) => !event.currentTarget.contains(event.relatedTarget) && setOver(false),
    },
  };
}

/** Without `onRemove`, it is still on its way. */
export const Chip = ({ name, expired, onRemove }) => (
  <span class="file-chip" aria-busy={!onRemove}>
    <span class="clip">{name}</span>
    {expired && <span class="removed numbers">expired: attach it again</span>}
    <button type="button" aria-label={`Remove ${name}`} disabled={!onRemove} onClick={onRemove}>
      <Icon name="close" />
    </button>
  </span>
);

function Picker({ label, path, kind = "", add, ...input }) {
  const field = useRef();
  const picked = ({ target }) => {
    add([...target.files]);
    target.value = "";
  };
  return (
    <>
      <Button kind={`quiet ${kind}`} label={label} onClick={() => field.current.click()}>
        <Icon path={path} />
      </Button>
      <input ref={field} type="file" hidden onChange={picked} {...input} />
    </>
  );
}

export const Attachments = ({ files, children }) => (
  <div class="row wrap attachments">
    <style>{css}</style>
    <Picker label="Attach files" path={CLIP} add={files.add} multiple />
    <Picker
      label="Take a photo"
      path={CAMERA}
      kind="camera"
      add={files.add}
      accept="image/*"
      capture="environment"
    />
    {children}
    {files.items.map(({ id, name, expires_at }) => (
      <Chip
        key={id}
        name={name}
        expired={expires_at < Date.now() / 1000}
        onRemove={() => files.remove([id])}
      />
    ))}
    {files.uploading.map(({ name }, index) => (
      <Chip key={index} name={name} />
    ))}
    <Problem error={files.error} />
  </div>
);
