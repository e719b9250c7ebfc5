import { useEffect, useState } from "preact/hooks";

const RETRY_MS = 500;

/** Whether the server is out of reach. The page reloads once it answers again. */
export function useCutOff(model) {
  const [cutOff, setCutOff] = useState(false);
  useEffect(() => model.document.on_event("connection_lost", () => setCutOff(true)), [model]);
  useEffect(() => {
    if (!cutOff) return;
    let timer;
    const probe = async () => {
      const reply = await fetch("api/config").catch(() => null);
      // The route is in the address and drafts are in storage, so a reload loses nothing.
      if (reply && reply.status < 500) location.reload();
      else timer = setTimeout(probe, RETRY_MS);
    };
    probe();
    return () => clearTimeout(timer);
  }, [cutOff]);
  return cutOff;
}
