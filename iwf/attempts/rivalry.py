"""What attempts do to each other, within a change to the plan."""

import networkx as nx

from ..api.task import State, Task
from ..engine.ledger import Change
from ..errors import Refusal
from ..lifecycle.transitions import CLOSED, Trigger
from .tables import ContestRow


def keep(change: Change, kept: Task) -> None:
    for rival in map(change.__getitem__, kept.rivals):
        if rival.state is State.MERGING:
            raise Refusal(f"The attempt {rival.id} is being merged.", "Wait for that to end.")
        change.report(rival.id, Trigger.DISCARD)
        change.update(rival.id, rivals=[])
        for successor in change.successors(rival.id):
            if nx.has_path(change.plan.graph, successor.id, kept.id):
                change.unlink(rival.id, successor.id)
            else:
                move_arrow(change, rival.id, kept.id, successor.id)
    change.update(kept.id, rivals=[])
    change.session.get_one(ContestRow, kept.contest).kept = kept.id
    for successor in change.successors(kept.id):
        change.start_if_due(successor.id)


def move_arrow(change: Change, old: str, new: str, target: str) -> None:
    after = dict(change[target].after)
    after.setdefault(new, after.pop(old))
    change.update(target, after=after)


def settle(change: Change) -> bool:
    """Draw the consequences of what happened to attempts. Returns whether anything had."""
    stored = change.plan.tasks
    moved = [
        stored[key]
        for key, task in change.changed.items()
        if key in stored and stored[key].rivals and not (task and task.state is stored[key].state)
    ]
    for old in moved:
        left = [k for k in (old.id, *old.rivals) if change.changed.get(k, stored.get(k))]
        if not left or not change[left[0]].rivals:
            continue
        if old.id not in left:
            for key in left:
                change.update(key, rivals=[other for other in left if other != key])
        elif old.state is State.TODO and change[old.id].state is State.QUEUED:
            _start_rivals(change, change[old.id])
        _decide_if_plain(change, [change[key] for key in left])
    return bool(moved)


def _start_rivals(change: Change, first: Task) -> None:
    for rival in map(change.__getitem__, first.rivals):
        if rival.state is State.TODO and not change.unmet(rival):
            change.report(rival.id, Trigger.START, after=first.after | rival.after)


def _decide_if_plain(change: Change, attempts: list[Task]) -> None:
    merged = [task for task in attempts if task.state is State.MERGED]
    left = [task for task in attempts if task.state not in CLOSED]
    if merged:
        # A rival in the queue is turned back there, and this is then looked at again.
        if all(task.state is not State.MERGING for task in left):
            keep(change, merged[0])
    elif len(left) == 1:
        keep(change, left[0])
    elif all(task.state is State.FAILED for task in left):
        for rescuer in (s for task in attempts for s in change.successors(task.id)):
            change.start_if_due(rescuer.id)
