import { useState } from "preact/hooks";
import { useLink, useParam } from "./mount.jsx";
/** The address's query, and a way to change it that also works outside the page. */
export function useRoute() {
  const link = useLink();
  const given = useParam("route");
  const [own, setOwn] = useState();
  const go = (changes) => {
    setOwn({ over: given, route: { ...route, ...changes } });
    link.navigate(changes);
  };
  const route = own && own.over === given ? own.route : (given ?? {});
  return [route, go];
}
