// The page's first script. It keeps the key, opens the Bokeh session, and replaces one that is lost.
// Other scripts use `iwf`, and hear "iwf-connection" when a session begins or `iwf.cutOff` changes.
(() => {
  const HANDSHAKE_MS = 4000;
  const HEAD_START_MS = 50;
  const PROBE_MS = 2500;
  const RETRY_MS = 150;
  const SLOW_RETRY_MS = 600;
  const ASLEEP_MS = 5000;

  const given = document.currentScript.dataset;
  if (given.key) localStorage.setItem(given.keyName, given.key);
  document.currentScript.remove();
  const key = () => localStorage.getItem(given.keyName);
  const query = new URLSearchParams(location.search);
  if (query.has("iwf-claim")) {
    query.delete("iwf-claim");
    history.replaceState(null, "", `${query}` ? `?${query}` : location.pathname);
  }
  const signIn = () => location.replace(`login${location.search}`);

  let opening = [];
  const iwf = {
    cutOff: false,
    fetch: (path, options) => fetch(path, { ...options, headers: { "X-Iwf-Key": key() } }),
    socket(path, protocol) {
      const url = new URL(path, location.href).href.replace("http", "ws");
      opening = opening.filter((socket) => socket.readyState === WebSocket.CONNECTING);
      opening.push(new WebSocket(url, [protocol, key()]));
      return opening.at(-1);
    },
    check,
  };
  window.iwf = iwf;
  // Panel imports through a shim for import maps. The bundle needs none, and loads faster without.
  window.importShim = (url) => import(new URL(url, location.href));
  window.importShim.addImportMap = () => {};

  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const librariesLoaded = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
  let session;
  let leaving = false;
  let shown = Promise.resolve();
  let attempt = new AbortController();

  function tell(cutOff, begun = false) {
    iwf.cutOff = cutOff;
    dispatchEvent(new CustomEvent("iwf-connection", { detail: { begun } }));
  }

  /** Whether iwf answers. A page that is signed out, or of an older version, leaves. */
  async function probe() {
    try {
      const reply = await iwf.fetch("version", { signal: AbortSignal.timeout(PROBE_MS) });
      if (reply.ok && (await reply.json()) === given.version) return true;
      // Only once: a second navigation would cancel the first, and on a slow line none would end.
      if (reply.status < 500 && !leaving) {
        leaving = true;
        reply.status === 401 ? signIn() : location.reload();
      }
    } catch {
      // Out of reach.
    }
    return false;
  }

  /** Probes overlap, so that one that hangs on a dead network does not delay the next. */
  function untilReachable(signal) {
    return new Promise((resolve) => {
      const timer = setInterval(ask, document.hidden ? SLOW_RETRY_MS : RETRY_MS);
      async function ask() {
        if (!signal.aborted && !(await probe())) return;
        clearInterval(timer);
        resolve();
      }
      ask();
    });
  }

  /** The socket opens, and the server builds the session, while Bokeh's scripts still load. */
  async function pull(signal, handshakeMs) {
    // A browser makes one handshake with a host at a time, so a dead one would hold this up.
    for (const other of opening) if (other.readyState === WebSocket.CONNECTING) other.close();
    const route = new URLSearchParams(location.search);
    route.set("last-workspace", localStorage.getItem("iwf.workspace")?.split('"')[1] ?? "");
    const socket = iwf.socket(`ws?${route}`, "bokeh");
    const early = [];
    for (const type of ["open", "message", "close"]) socket[`on${type}`] = (e) => early.push(e);
    signal.addEventListener("abort", () => socket === session?.socket || socket.close());
    setTimeout(() => socket.readyState === WebSocket.CONNECTING && socket.close(), handshakeMs);
    await librariesLoaded;
    // Bokeh takes no socket, but makes one at once, so it is handed this one in that instant.
    const { pull_session } = Bokeh.require("client/connection");
    const Native = WebSocket;
    window.WebSocket = new Proxy(Native, { construct: () => socket });
    const pulled = pull_session(socket.url, btoa('{"session_id":"page"}'));
    window.WebSocket = Native;
    for (const event of early) socket[`on${event.type}`](event);
    const bokeh = await pulled;
    bokeh.document.config.setv({ reconnect_session: false }, { sync: false });
    return { socket, bokeh };
  }

  /** The route is in the address and drafts are in storage, so the new views take both up. */
  function adopt(fresh) {
    const old = session;
    session = fresh;
    fresh.socket.addEventListener("close", () => session === fresh && lost());
    old?.bokeh.close();
    document.getElementById("unconnected")?.remove();
    tell(false, true);
    const draw = () => {
      old?.bokeh.document.views_manager?.clear();
      return Bokeh.embed.add_document_standalone(
        fresh.bokeh.document,
        document.getElementById("page"),
      );
    };
    shown = shown.then(draw, draw);
    if (old) probe();
  }

  function newAttempt() {
    attempt.abort();
    attempt = new AbortController();
    return attempt.signal;
  }

  async function connect(signal) {
    for (let failures = 0; !signal.aborted; failures++) {
      const fresh = await pull(signal, HANDSHAKE_MS * (failures + 1)).catch(() => {});
      if (signal.aborted) return;
      if (fresh) return adopt(fresh);
      tell(true);
      if (failures > 1) document.getElementById("unconnected")?.removeAttribute("hidden");
      await pause(Math.min(failures * SLOW_RETRY_MS, HANDSHAKE_MS));
      await untilReachable(signal);
    }
  }

  function lost() {
    tell(true);
    connect(newAttempt());
  }

  /** A socket that died in a sleep can look open for minutes, so it races a new one. */
  async function check() {
    if (!session) return;
    const [signal, asked] = [newAttempt(), session];
    if (asked.socket.readyState === WebSocket.OPEN) {
      const alive = () => {
        if (session !== asked) return;
        newAttempt();
        tell(false);
      };
      asked.bokeh.force_roundtrip().then(alive, () => {});
      await pause(HEAD_START_MS);
    }
    connect(signal);
  }

  let hiddenAt = Infinity;
  addEventListener("visibilitychange", () => {
    if (document.hidden) hiddenAt = Date.now();
    else if (iwf.cutOff || Date.now() - hiddenAt > ASLEEP_MS) check();
  });
  addEventListener("online", check);
  // A server on this machine is still there without a network.
  addEventListener("offline", async () => {
    if (await probe()) return;
    tell(true);
    check();
  });

  if (key()) connect(attempt.signal);
  else signIn();
})();
