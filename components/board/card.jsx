import { agentOf, Cost, Silence } from "../kit/facts.jsx";
import { Counts, capitalised, plural, StateLabel } from "../kit/parts.jsx";

export const face = (card) => (
  <>
    <span class="row meta top">
      <StateLabel state={card.state} />
      <span class="clip">{agentOf(card)}</span>
    </span>
    <strong class="clip">{card.title}</strong>
    <span class="clip meta">{card.note}</span>
    <span class="row meta figures">
      {(card.lines_added || card.lines_removed) && (
        <Counts added={card.lines_added ?? 0} removed={card.lines_removed ?? 0} />
      )}
      <Cost task={card} />
      <Silence task={card} />
      {card.conflicts_with && (
        <span
          class="tag clash"
          title={`Would conflict with ${plural(card.conflicts_with.length, "task")}`}
        >
          {plural(card.conflicts_with.length, "conflict")}
        </span>
      )}
      {card.base_conflicts && !card.conflicts_with && (
        <span class="tag clash clip">Clashes with {card.base}</span>
      )}
      {card.risk && card.state !== "merged" && (
        <span class="tag clip" data-risk={card.risk} title="Risk">
          {capitalised(card.risk.toLowerCase())} risk
        </span>
      )}
    </span>
  </>
);

export const Tick = ({ card, picked, onPick }) => (
  <label class="tick" onPointerDown={(event) => event.stopPropagation()}>
    <input
      type="checkbox"
      aria-label="Select"
      aria-description={card.title}
      checked={picked.includes(card.id)}
      onChange={() => onPick([card.id])}
    />
  </label>
);
