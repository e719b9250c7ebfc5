import { useRef } from "preact/hooks";
import { useLink } from "../kit/mount.jsx";
import { Loading, Slot } from "../kit/parts.jsx";

/** A screen's component. It is first drawn when it first shows, and then stays. */
export function Pane({ tab = "", screen, active = true, quiet }) {
  const { model } = useLink();
  const wanted = useRef();
  wanted.current ||= active;
  const index = model.panes.findIndex(({ tags }) => tags[0] === `${tab}/${screen}`);
  const el = wanted.current && model.get_child("panes")[index];
  if (!el) return active && !quiet && <Loading />;
  return <Slot class="pane" data-screen={screen} el={el} />;
}

/** The visible elements that match, inside the components below `root` too. */
export function deepQuery(root, selector) {
  const hosts = [root, ...root.querySelectorAll(".pane > *")].filter((e) => e.shadowRoot);
  return [root, ...hosts.map((host) => host.shadowRoot)]
    .flatMap((scope) => [...scope.querySelectorAll(selector)])
    .filter((element) => element.checkVisibility());
}
