import SelectionActions from "additions:selection_actions";
import { useLink } from "../kit/mount.jsx";
import { Button, ConfirmButton, capitalised, plural } from "../kit/parts.jsx";

const AT_ONCE = ["accept", "start", "abort", "resume", "finish", "restore"];
const AFTER_ASKING = {
  discard:
    "Their agents stop, and their worktrees and branches go. Undo or Restore brings them back.",
  delete: "Their prompts are deleted too. This cannot be undone.",
};
const suits = (verb, { verbs, state }) =>
  verbs?.includes(verb) && !(verb === "finish" && state === "awaiting_review");

/** What can be done with the ticked tasks. Each verb applies to those that allow it. */
export function Selection({ cards, places, workspace, edits, clear }) {
  const link = useLink();
  const ids = (list) => list.map(({ id }) => id);
  const able = (verb) => cards.filter((card) => suits(verb, card));
  const each = (verb, list) =>
    Promise.all(list.map(({ id }) => link.attempt(`task.${verb}`, { id })));
  const run = async (verb) => {
    const done = (await each(verb, able(verb))).filter(Boolean);
    if (verb === "discard" && done.length) edits.remember(() => each("restore", done));
    if (done.length) clear();
  };
  const label = (verb) => capitalised(verb) + (cards.length > 1 ? ` ${able(verb).length}` : "");
  const add = (after, at) => {
    clear();
    link.navigate({ dialog: "task", workspace, after: after.join(), at: at?.join() ?? null });
  };
  const [first] = cards;
  const beside = () => places[first.id] && edits.vacant(places[first.id])[0];
  const [drawn, loose] = [true, false].map((on) => cards.filter(({ id }) => id in places === on));
  const then = (work) => () => work().then((done) => done && clear());
  return (
    <section class="selection row wrap" aria-label="Selection">
      <Button kind="quiet" icon="close" label="Clear the selection" onClick={clear} />
      <strong class="numbers">{cards.length} selected</strong>
      {AT_ONCE.filter((verb) => able(verb).length).map((verb) => (
        <Button key={verb} onClick={() => run(verb)}>
          {label(verb)}
        </Button>
      ))}
      <Button onClick={() => add(ids(cards))}>Add next task</Button>
      {cards.length === 1 ? (
        <Button onClick={() => add(Object.keys(first.after ?? {}), beside())}>
          Add parallel task
        </Button>
      ) : (
        <Button onClick={then(() => edits.chain(ids(cards)))}>Link in order</Button>
      )}
      <SelectionActions tasks={cards} workspace={workspace} />
      {loose.length > 0 && (
        <Button onClick={then(() => edits.add(ids(loose)))}>Add to graph</Button>
      )}
      {drawn.length > 0 && (
        <Button onClick={then(() => edits.loosen(ids(drawn)))}>Remove from graph</Button>
      )}
      {Object.entries(AFTER_ASKING).map(
        ([verb, detail]) =>
          able(verb).length > 0 && (
            <ConfirmButton
              key={verb}
              question={`${capitalised(verb)} ${plural(able(verb).length, "task")}?`}
              detail={detail}
              onConfirm={() => run(verb)}
            >
              {label(verb)}
            </ConfirmButton>
          ),
      )}
    </section>
  );
}
