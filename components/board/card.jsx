import { agentOf, Cost, Hazards, Silence } from "../kit/facts.jsx";
import { Counts, StateLabel } from "../kit/parts.jsx";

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
      <Hazards task={card} />
      {card.rivals && <span class="tag clip">Best of {card.rivals.length + 1}</span>}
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
