"""Which work a task should be on top of. Nothing here does I/O."""

from collections.abc import Iterator

from ..api.task import State, Task
from ..lifecycle.plan import Revision


def wanted_below(plan: Revision, task: Task) -> dict[str, str]:
    """The heads to build on, by task.

    A task that is at work again counts as it last was, and a dropped one gives way to those below
    it. One that was merged before this task took it in is simply part of the base.
    """
    wanted: dict[str, str] = {}
    for below in (plan[key] for key, condition in task.after.items() if condition == "ready"):
        if below.state is State.DISCARDED or below.revert_commit:
            inherited = wanted_below(plan, below).items()
            wanted |= {
                key: head
                for key, head in inherited
                if key in task.stacked_on or plan[key].state is not State.MERGED
            }
        elif below.head and below.state in (State.AWAITING_REVIEW, State.MERGING):
            wanted[below.id] = below.head
        elif known := task.stacked_on.get(below.id):
            wanted[below.id] = below.head or known if below.state is State.MERGED else known
    return wanted


def tasks_above(plan: Revision, task_id: str) -> Iterator[str]:
    """Those whose `wanted_below` can depend on this task."""
    for above in plan.successors(task_id):
        yield above.id
        if above.state is State.DISCARDED:
            yield from tasks_above(plan, above.id)
