// The page's address is its route: Back, reload and links all work through it.
import { useCallback, useEffect, useState } from "preact/hooks";

const current = () => Object.fromEntries(new URLSearchParams(location.search));

export function useRoute(link) {
  const [route, setRoute] = useState(current);
  const navigate = useCallback(
    (changes) => {
      if (changes) {
        const parts = Object.entries({ ...current(), ...changes }).filter(([, value]) => value);
        const query = `${new URLSearchParams(parts)}`;
        if (query !== location.search.slice(1)) {
          history.pushState(null, "", query ? `?${query}` : location.pathname);
        }
      }
      setRoute(current());
      link.act("navigate", current());
    },
    [link],
  );
  useEffect(() => {
    const follow = (event) => navigate(event.detail);
    addEventListener("iwf-navigate", follow);
    addEventListener("popstate", follow);
    return () => {
      removeEventListener("iwf-navigate", follow);
      removeEventListener("popstate", follow);
    };
  }, [navigate]);
  return [route, navigate];
}
