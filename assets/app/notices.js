// Runs beside the page: registers the service worker, and takes part in notifications.
const ATTENDED_MS = 120_000;
const RETRY_MS = 3000;
const SILENCE_MS = 60_000;

// Absent on plain HTTP, except at localhost.
const workers = navigator.serviceWorker;
workers?.register("worker.js").catch((error) => console.warn("No service worker:", error));

let usedAt = Date.now();
for (const use of ["pointerdown", "pointermove", "keydown", "wheel"]) {
  addEventListener(use, () => (usedAt = Date.now()), { capture: true, passive: true });
}

function showing(query) {
  const [[name, value]] = new URLSearchParams(query);
  return !document.hidden && new URLSearchParams(location.search).get(name) === value;
}

/** Of several tabs, the one that gets the lock shows it. */
function show(id, notice) {
  if (!localStorage.getItem("iwf.notify") || window.Notification?.permission !== "granted") return;
  navigator.locks.request(`iwf.notice.${id}`, { ifAvailable: true }, async (lock) => {
    if (!lock) return;
    (await workers.ready).active.postMessage(notice);
    await new Promise((release) => setTimeout(release, RETRY_MS));
  });
}

let socket;
let watchdog;

/** The server speaks at least once a minute, so a longer silence means a dead network. */
function expectNews(ms) {
  clearTimeout(watchdog);
  watchdog = setTimeout(() => {
    if (iwf.cutOff) return expectNews(RETRY_MS);
    iwf.check();
    listen();
  }, ms);
}

function listen() {
  socket?.close();
  const own = iwf.socket("notices", "iwf");
  socket = own;
  expectNews(SILENCE_MS);
  socket.onclose = () => socket === own && expectNews(RETRY_MS);
  socket.onmessage = ({ data }) => {
    expectNews(SILENCE_MS);
    for (const { id, notice, due } of JSON.parse(data)) {
      if (due) show(id, notice);
      else if (showing(notice.query)) {
        // A page left open on a deserted desk must not keep the news from the phone.
        const attended = document.hasFocus() && Date.now() - usedAt < ATTENDED_MS;
        socket.send(JSON.stringify({ id, attended }));
      }
    }
  };
}

addEventListener("iwf-connection", ({ detail }) => detail.begun && listen());
