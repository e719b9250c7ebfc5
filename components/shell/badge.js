import { useEffect } from "preact/hooks";

let plain;

/** Shows how many tasks need a person in the browser tab's title and icon. */
export function useBadge(count, name) {
  useEffect(() => {
    document.title = `${count ? `(${count}) ` : ""}${name ? `${name} · ` : ""}iwf`;
  }, [count, name]);
  useEffect(() => {
    const icon = document.querySelector("link[rel=icon][type='image/svg+xml']");
    if (!icon) return;
    plain ??= icon.href;
    const text = count > 99 ? "99" : count;
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#f2b64b"/><text x="16" y="23.500" text-anchor="middle" font-family="system-ui,sans-serif" font-size="21" font-weight="700" fill="#1a1b1e">${text}</text></svg>`;
    icon.href = count ? `data:image/svg+xml,${encodeURIComponent(svg)}` : plain;
  }, [count]);
}
