"""Why a task needs a person."""

from ..api.task import State, Task
from ..lifecycle.transitions import CLOSED, RESTING, has_started, is_approval

NEEDS_A_PERSON = RESTING - CLOSED

# Most pressing first: an open question keeps a live agent standing still.
_REASONS = {
    State.WAITING: "question",
    State.CONFLICT: "conflict",
    State.FAILED: "failure",
    State.AWAITING_REVIEW: "review",
    State.IDLE: "reply",
    State.INTERRUPTED: "failure",
    State.RATE_LIMITED: "failure",
    State.DRAFT: "draft",
}
_URGENCY = {state: rank for rank, state in enumerate(_REASONS)}


def reason_for(task: Task) -> str:
    if not task.question:
        return _REASONS.get(task.state, "reply")
    return "approval" if is_approval(task) else task.question.kind


def urgency(task: Task) -> tuple[int, int, float]:
    """Sorts the most pressing first, and among equals the one that has waited longest."""
    return _URGENCY.get(task.state, len(_URGENCY)), -task.priority, task.changed_at


def waited(task: Task, now: float) -> float:
    """The seconds for which it has needed a person since it started, the present wait included."""
    waiting = task.state in NEEDS_A_PERSON and has_started(task)
    return task.waited_seconds + (max(0, now - task.changed_at) if waiting else 0)
