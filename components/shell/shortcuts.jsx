import { Dialog } from "../kit/parts.jsx";
import css from "./shortcuts.css";

const SHORTCUTS = {
  Anywhere: [
    ["Ctrl K", "Search and commands"],
    ["c", "New task"],
    ["Ctrl J", "Quick task"],
    ["i", "Inbox"],
    ["b", "Board"],
    ["] [", "Next, previous task that needs you"],
  ],
  "With a task open": [
    ["1 2 3", "Console, diff and its other views"],
    ["r", "Reply to the agent"],
    ["/", "Search the transcript"],
    ["m", "Go to Merge; Enter then merges"],
    ["\\", "Diff beside the console"],
    ["Esc", "Leave a field, or close the task"],
  ],
  "In the diff": [
    ["n p", "Next, previous file"],
    ["v", "Mark as viewed and go on"],
    ["↓ ↑", "Move between lines"],
    ["Enter", "Comment on the line"],
    ["Shift R", "Send the review"],
    ["s w t", "Side by side, whitespace, tree"],
  ],
  Inbox: [
    ["↓ ↑", "Move between items"],
    ["1 2 3", "Choose an answer"],
    ["Enter", "Open the task"],
  ],
  "Board and tabs": [
    ["x", "Select the card"],
    ["Delete", "Remove the arrow or the tab"],
    ["Ctrl Z", "Undo on the board"],
    ["Shift →", "Split the tab off to that side"],
  ],
};

export const Shortcuts = ({ onClose }) => (
  <Dialog title="Keyboard shortcuts" onClose={onClose}>
    <style>{css}</style>
    <div class="shortcuts">
      {Object.entries(SHORTCUTS).map(([heading, keys]) => (
        <section key={heading}>
          <h3>{heading}</h3>
          {keys.map(([chord, meaning]) => (
            <p class="row" key={chord}>
              <span class="grow">{meaning}</span>
              {chord.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </p>
          ))}
        </section>
      ))}
    </div>
    <form method="dialog" class="actions">
      <button type="submit" class="button">
        Close
      </button>
    </form>
  </Dialog>
);
