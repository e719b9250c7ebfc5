// The same eyes on every product: text counts as shown after the first frame that holds it.
// Only what has just been added is read, so that a large page is not slowed by being watched.
(() => {
  const wanted = /WANTED/;
  const afterPaint = (note) => requestAnimationFrame(() => setTimeout(note));
  const seen = new Set();
  let found;
  window.shown = new Promise((resolve) => {
    found = () => afterPaint(() => resolve(performance.now()));
  });
  window.delays = [];
  const observer = new MutationObserver((changes) => {
    const nodes = changes.flatMap((change) =>
      change.type === "characterData" ? [change.target] : [...change.addedNodes],
    );
    const text = nodes.map((node) => node.textContent).join("\n");
    if (found && wanted.test(text)) found = void found();

    const stamps = [...text.matchAll(/at(\d{13})/g)].map((match) => +match[1]);
    // A terminal redraws its old lines whenever it scrolls.
    const fresh = stamps.filter((stamp) => !seen.has(stamp) && seen.add(stamp));
    if (fresh.length) afterPaint(() => window.delays.push(...fresh.map((stamp) => Date.now() - stamp)));
  });
  const everything = { childList: true, characterData: true, subtree: true };
  observer.observe(document, everything);
  const attach = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attach.call(this, options);
    observer.observe(root, everything);
    return root;
  };
})();
