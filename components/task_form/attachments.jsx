// Files for a prompt or a message: pasted, dropped, picked or photographed.
import { useRef, useState } from "preact/hooks";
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

/** Spread `handlers` on whatever takes pastes and drops, and send `ids` as `attach`. */
export function useAttachments() {
  const link = useLink();
  const [items, setItems] = useState([]);
  const [error, setError] = useState();
  const remove = (key) => setItems((old) => old.filter((item) => item.key !== key));
  const upload = async (file) => {
    const key = Math.random();
    setItems((old) => [...old, { key, name: file.name }]);
    try {
      const blob = await shrunk(file);
      if (blob.size > MAX_BYTES) {
        throw { cause: `${file.name} is over 25 MB.`, remedy: "Name its path in the text." };
      }
      const fields = { name: file.name, data: await base64(blob) };
      const stored = await link.call("attachment.upload", fields);
      setItems((old) => old.map((item) => (item.key === key ? { key, ...stored } : item)));
    } catch (refusal) {
      remove(key);
      setError(refusal);
    }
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
  return {
    ...{ items, error, add, remove },
    ids: items.map(({ id }) => id).filter(Boolean),
    busy: items.some(({ id }) => !id),
    clear: () => setItems([]),
    handlers: {
      // Office programs put a picture of the copied text beside the text.
      onPaste: (event) =>
        !event.clipboardData.types.includes("text/rtf") && take(event, event.clipboardData.files),
      onDrop: (event) => take(event, event.dataTransfer.files),
      onDragOver: (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
    },
  };
}

export const Chip = ({ name, busy, onRemove }) => (
  <span class="file-chip" aria-busy={busy}>
    <span class="clip">{name}</span>
    <button type="button" aria-label={`Remove ${name}`} onClick={onRemove}>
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
    {files.items.map(({ key, id, name }) => (
      <Chip key={key} name={name} busy={!id} onRemove={() => files.remove(key)} />
    ))}
    <Problem error={files.error} />
  </div>
);
