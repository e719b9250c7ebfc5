import { useEffect, useState } from "preact/hooks";

/** Whether the server is out of reach. The page's own script, session.js, gets it back. */
export function useCutOff() {
  const [cutOff, setCutOff] = useState(false);
  useEffect(() => {
    const follow = () => setCutOff(Boolean(window.iwf?.cutOff));
    follow();
    addEventListener("iwf-connection", follow);
    return () => removeEventListener("iwf-connection", follow);
  }, []);
  return cutOff;
}
