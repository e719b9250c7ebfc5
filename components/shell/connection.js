import { useEffect, useState } from "preact/hooks";

const RETRY_MS = 150;
const SLOW_RETRY_MS = 600;
const PROBE_MS = 2500;
const GRACE_MS = 250;
const ASLEEP_MS = 5000;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const serverAnswers = () =>
  fetch("api/config", { signal: AbortSignal.timeout(PROBE_MS) }).then(
    (reply) => reply.status < 500,
    () => false,
  );

/** A socket that died in a sleep can look open for minutes, so it races a new request. */
async function socketIsDead(link) {
  const start = performance.now();
  const fresh = serverAnswers().then(() => pause(GRACE_MS + performance.now() - start));
  return Promise.race([link.act("ping").then(() => false), fresh.then(() => true)]);
}

/** Whether the server is out of reach. The page reloads once it answers again. */
export function useCutOff(link) {
  const [lost, setLost] = useState(false);
  const [offline, setOffline] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const on = (type, listener) => addEventListener(type, listener, { signal: listening.signal });
    const check = async () => ((await socketIsDead(link)) ? setLost(true) : setOffline(false));
    let hiddenAt = Infinity;
    link.model.document.on_event("connection_lost", () => setLost(true));
    // A server on this machine is still there without a network.
    on("offline", async () => setOffline(!(await serverAnswers())));
    on("online", check);
    on("visibilitychange", () => {
      if (document.hidden) hiddenAt = Date.now();
      else if (Date.now() - hiddenAt > ASLEEP_MS) check();
    });
    return () => listening.abort();
  }, [link]);

  useEffect(() => {
    if (!lost) return;
    let [timer, reloading] = [];
    // Tries overlap, so that one that hangs on a dead network does not delay the next.
    const probe = async () => {
      clearTimeout(timer);
      timer = setTimeout(probe, document.hidden ? SLOW_RETRY_MS : RETRY_MS);
      if (!(await serverAnswers()) || reloading) return;
      reloading = true;
      clearTimeout(timer);
      // The route is in the address and drafts are in storage, so a reload loses nothing.
      location.reload();
    };
    probe();
    return () => clearTimeout(timer);
  }, [lost]);
  return lost || offline;
}
