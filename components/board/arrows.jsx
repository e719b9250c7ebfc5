import { curve, head, inlet, middle, outlet } from "./geometry.js";

export const arrowKey = ({ from, to }) => `${from} ${to}`;

/** `ends(edge)` gives the places of its two cards. */
export function Arrows({ edges, ends, titleOf, chosen, onChoose, draft }) {
  return (
    // biome-ignore lint/a11y/noSvgWithoutTitle: each arrow has its own name
    <svg class="arrows">
      {edges.map((edge) => {
        const [source, target] = ends(edge);
        const [from, to, key] = [outlet(source), inlet(target), arrowKey(edge)];
        const [x, y] = middle(from, to);
        const choose = onChoose && {
          role: "button",
          tabindex: 0,
          "aria-label": "Arrow",
          "aria-description": `From ${titleOf(edge.from)} to ${titleOf(edge.to)}`,
          "aria-pressed": key === chosen,
          onClick: () => onChoose(key),
          onKeyDown: (event) => event.key === "Enter" && onChoose(key),
        };
        return (
          <g key={key} class={`arrow ${edge.look ?? "pending"}`} {...choose}>
            <path class="reach" d={curve(from, to)} />
            <path class="line" d={curve(from, to)} />
            <path d={head(to)} />
            {edge.label && (
              <text x={x} y={y + 4}>
                {edge.label}
              </text>
            )}
          </g>
        );
      })}
      {draft && <path class="draft" d={curve(draft.from, draft.to)} />}
    </svg>
  );
}
