"""The one table of what may happen to a task."""

from collections.abc import Iterable
from enum import StrEnum, auto
from typing import NamedTuple

from ..api.task import Condition, State, Task
from ..errors import Refusal


class Trigger(StrEnum):
    # What a person asks for. In the wrong state it is refused.
    ACCEPT = auto()
    START = auto()
    SEND = auto()
    ANSWER = auto()
    ABORT = auto()
    RESUME = auto()
    FINISH = auto()
    MERGE = auto()
    DISCARD = auto()
    RESTORE = auto()
    REWIND = auto()
    # What has happened. In the wrong state it is old news, and changes nothing.
    ADMITTED = auto()
    LAUNCHED = auto()
    WOKE = auto()
    ASKED = auto()
    ANSWERED = auto()
    TURN_ENDED = auto()
    RATE_LIMITED = auto()
    LOST = auto()
    FAILED = auto()
    COMMITTED = auto()
    MERGED = auto()
    REFUSED = auto()
    CONFLICTED = auto()
    GATHERED = auto()
    PASSED_ON = auto()
    FELL_SHORT = auto()
    CHECK_FAILED = auto()
    MERGED_ELSEWHERE = auto()


class Effect(StrEnum):
    """Work that a transition asks for. Each is safe to repeat, and a task's run in order."""

    PREPARE = auto()
    LAUNCH = auto()
    INTERRUPT = auto()
    STOP = auto()
    SNAPSHOT = auto()
    UPDATE = auto()
    REWIND = auto()
    RESTACK = auto()
    COMMIT = auto()
    REOPEN = auto()
    MERGE = auto()
    REMOVE = auto()


class Move(NamedTuple):
    state: State
    effects: tuple[Effect, ...]


S, T, E = State, Trigger, Effect

IN_TURN = frozenset({S.RUNNING, S.WAITING})
WORKING = IN_TURN | {S.STARTING}
"""These count against the limit on agents."""
STALLED = frozenset({S.CONFLICT, S.FAILED, S.INTERRUPTED, S.RATE_LIMITED})
PAUSED = STALLED | {S.IDLE, S.AWAITING_REVIEW}
CLOSED = frozenset({S.MERGED, S.DONE, S.DISCARDED})
RESTING = PAUSED | CLOSED | {S.DRAFT, S.WAITING}
"""Nothing more happens until a person acts."""

Table = dict[tuple[State, Trigger], Move]


def _rule(states: Iterable[State], trigger: Trigger, to: State | None, *effects: Effect) -> Table:
    return {(state, trigger): Move(to or state, effects) for state in states}


TRANSITIONS: Table = {
    **_rule([S.DRAFT], T.ACCEPT, S.TODO),
    **_rule([S.TODO], T.START, S.QUEUED),
    **_rule([S.QUEUED], T.ADMITTED, S.STARTING, E.PREPARE, E.LAUNCH),
    **_rule([S.STARTING], T.LAUNCHED, S.RUNNING),
    **_rule([S.RUNNING], T.ASKED, S.WAITING),
    **_rule([S.WAITING], T.ANSWER, None),
    **_rule([S.WAITING], T.ANSWERED, S.RUNNING),
    **_rule(IN_TURN, T.TURN_ENDED, S.IDLE, E.SNAPSHOT),
    **_rule([S.IDLE], T.WOKE, S.RUNNING),
    **_rule(WORKING | {S.QUEUED}, T.SEND, None),
    **_rule(PAUSED, T.SEND, S.QUEUED),
    **_rule(STALLED | {S.IDLE}, T.RESUME, S.QUEUED),
    **_rule([S.CONFLICT], T.RESUME, S.QUEUED, E.PREPARE, E.UPDATE),
    **_rule([S.QUEUED, S.STARTING], T.ABORT, S.INTERRUPTED, E.STOP),
    **_rule(IN_TURN, T.ABORT, None, E.INTERRUPT),
    **_rule(IN_TURN, T.RATE_LIMITED, S.RATE_LIMITED, E.STOP, E.SNAPSHOT),
    **_rule(IN_TURN, T.LOST, S.INTERRUPTED, E.STOP, E.SNAPSHOT),
    **_rule(WORKING | {S.FINISHING}, T.FAILED, S.FAILED, E.STOP, E.SNAPSHOT),
    **_rule(PAUSED, T.FINISH, S.FINISHING, E.STOP, E.PREPARE, E.RESTACK, E.COMMIT),
    **_rule(PAUSED, T.REWIND, S.IDLE, E.STOP, E.REWIND),
    **_rule([S.FINISHING], T.COMMITTED, S.AWAITING_REVIEW),
    **_rule([S.AWAITING_REVIEW, S.CONFLICT], T.MERGE, S.MERGING, E.MERGE),
    **_rule([S.MERGING], T.MERGED, S.MERGED, E.REMOVE),
    **_rule([S.MERGING], T.REFUSED, S.AWAITING_REVIEW),
    **_rule([S.MERGING], T.CONFLICTED, S.CONFLICT),
    **_rule(PAUSED | WORKING | {S.QUEUED}, T.DISCARD, S.DISCARDED, E.STOP, E.REMOVE),
    # A workflow's steps hand their work on, and its result gathers that without an agent.
    **_rule([S.AWAITING_REVIEW], T.PASSED_ON, S.DONE, E.REMOVE),
    **_rule([S.AWAITING_REVIEW], T.FELL_SHORT, S.FAILED),
    **_rule([S.DONE], T.SEND, S.QUEUED),
    **_rule([S.TODO], T.GATHERED, S.FINISHING, E.PREPARE, E.COMMIT),
    **_rule([S.DISCARDED], T.RESTORE, S.FINISHING, E.PREPARE, E.RESTACK, E.REOPEN),
    **_rule([S.STARTING, S.FINISHING], T.CONFLICTED, S.CONFLICT),
    **_rule([S.FINISHING], T.CHECK_FAILED, S.QUEUED),
    **_rule([S.FINISHING], T.ABORT, S.INTERRUPTED),
    **_rule([S.FINISHING], T.DISCARD, S.DISCARDED, E.STOP, E.REMOVE),
    **_rule(PAUSED, T.MERGED_ELSEWHERE, S.MERGED, E.STOP, E.REMOVE),
}

# A task that never had a worktree has nothing to stop or to bring back. None forbids a move.
_BEFORE_START: dict[tuple[State, Trigger], Move | None] = {
    **_rule([S.QUEUED], T.ABORT, S.TODO),
    **_rule([S.TODO, S.QUEUED], T.DISCARD, S.DISCARDED),
    **_rule([S.DISCARDED], T.RESTORE, S.TODO),
    **dict.fromkeys((state, verb) for state in STALLED for verb in (T.FINISH, T.REWIND)),
}

# A workflow's approval is a question with no agent behind it.
_APPROVAL: Table = {
    **_rule([S.WAITING], T.ANSWER, None),
    **_rule([S.WAITING], T.PASSED_ON, S.DONE),
}

_VERBS = list(Trigger)[: list(Trigger).index(T.ADMITTED)]

_REMEDIES = {
    S.DRAFT: "Accept it first.",
    S.TODO: "Start it first, or edit its prompt.",
    S.WAITING: "Answer its question, or abort the turn.",
    S.RUNNING: "Wait for the turn to end, or abort it.",
    S.MERGED: "Add a follow-up task instead: iwf task add --after {id} PROMPT",
    S.DISCARDED: "Restore it first.",
}


def is_approval(task: Task) -> bool:
    return task.step is not None and task.runtime is None


def move_for(task: Task, trigger: Trigger) -> Move | None:
    key = (task.state, trigger)
    if is_approval(task):
        return _APPROVAL.get(key)
    if task.branch is None and key in _BEFORE_START:
        return _BEFORE_START[key]
    return TRANSITIONS.get(key)


def has_started(task: Task) -> bool:
    return task.branch is not None or task.state not in (S.DRAFT, S.TODO, S.QUEUED)


_SATISFIES: dict[Condition, set[State]] = {
    "merged": {State.MERGED},
    "ready": {State.AWAITING_REVIEW, State.MERGING, State.MERGED},
    "failed": {State.FAILED},
}


def meets(task: Task, condition: Condition) -> bool:
    """An attempt meets none while it has rivals."""
    return not task.rivals and task.state in _SATISFIES[condition]


def verbs_for(task: Task) -> list[str]:
    verbs = [str(verb) for verb in _VERBS if move_for(task, verb)]
    if task.state is S.IDLE:
        verbs.append("merge")  # by way of finish
    return verbs if has_started(task) else [*verbs, "edit", "delete"]


def wrong_state(task: Task, trigger: Trigger) -> Refusal:
    verbs = ", ".join(verbs_for(task))
    general = f"You can: {verbs}." if verbs else "Wait until that is done."
    verb = "send to" if trigger is T.SEND else trigger
    return Refusal(
        f"Cannot {verb} task {task.id}: it is {task.state.words}.",
        _REMEDIES.get(task.state, general).format(id=task.id),
    )
