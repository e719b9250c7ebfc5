// The service worker. It stores one file, the offline page, and so never any task's data.
const FILES = "{{ files }}";
const OFFLINE = `${FILES}/offline.html`;
const CACHE = `iwf ${registration.scope}`;
const PROXY_FAILURES = [502, 503, 504];

addEventListener("install", (event) => {
  // Scripts and fonts go straight to the browser's own cache, without waking this worker.
  const destinations = ["script", "style", "font", "image"];
  event.addRoutes?.(
    destinations.map((to) => ({ condition: { requestDestination: to }, source: "network" })),
  );
  const store = async () => {
    const page = await fetch(OFFLINE);
    if (!page.ok) throw new Error("The offline page is not available");
    await (await caches.open(CACHE)).put("offline", page);
    await skipWaiting();
  };
  event.waitUntil(store());
});

addEventListener("activate", (event) => {
  event.waitUntil(Promise.all([clients.claim(), registration.navigationPreload?.enable()]));
});

addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.mode !== "navigate" || request.method !== "GET") return;
  const load = async () => (await event.preloadResponse) ?? fetch(request);
  const offline = () => caches.match("offline", { cacheName: CACHE });
  event.respondWith(
    load().then((reply) => (PROXY_FAILURES.includes(reply.status) ? offline() : reply), offline),
  );
});

/** A task's new notification replaces its last, so several tabs also make only one. */
function show({ title, body, query }) {
  return registration.showNotification(title, {
    body,
    tag: query.split("&")[0],
    renotify: true,
    data: query,
    icon: `${FILES}/icon-192.png`,
    badge: `${FILES}/badge-96.png`,
  });
}

addEventListener("push", (event) => event.waitUntil(show(event.data.json())));
addEventListener("message", (event) => event.waitUntil(show(event.data)));

addEventListener("notificationclick", (event) => {
  event.notification.close();
  const address = `${registration.scope}?${event.notification.data}`;
  const open = async () => {
    const [page] = await clients.matchAll({ type: "window" });
    if (!page) return clients.openWindow(address);
    return Promise.allSettled([page.focus(), page.navigate(address)]);
  };
  event.waitUntil(open());
});
