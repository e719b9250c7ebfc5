"""Which machine a task gets. Nothing here does I/O."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..api.task import Task
from ..lifecycle.plan import Place
from .choice import ANY, LOCAL, REMOTE, words_in


class Machine(NamedTuple):
    name: str
    labels: frozenset[str] = frozenset()
    runtimes: frozenset[str] = frozenset()
    slots: int = 0
    sandbox: bool = False
    load: float = 0
    """For each core."""
    absent: str | None = None
    """Why it can do nothing now, such as `is unreachable`."""
    closed: str | None = None
    """Why it takes no new task."""
    trusted: bool = False


class Here(NamedTuple):
    """The server's own machine, as one task sees it."""

    has_room: bool
    has_runtime: bool
    holds_task: bool
    """The task needs something of this machine's, and leaves only if it is told to."""
    untrusted: tuple[str, ...] = ()
    """The runners whose work it starts from, and which must not run here unless it is told to."""


def matching(choice: str | None, machines: Mapping[str, Machine]) -> list[Machine]:
    words = set(words_in(choice)) - {ANY, REMOTE}
    # A runner chooses its own labels, so another's name among them counts for nothing.
    names, labels = words & machines.keys(), words - machines.keys()
    return [m for m in machines.values() if names <= {m.name} and labels <= m.labels]


def unfit(machine: Machine, task: Task) -> str | None:
    if machine.absent:
        return machine.absent
    if task.runtime not in machine.runtimes:
        return f"does not offer the runtime {task.runtime}"
    return "has no sandbox" if task.sandbox and not machine.sandbox else None


def least_busy(machines: list[Machine], busy: Counter[str | None]) -> Machine:
    return min(machines, key=lambda m: (busy[m.name] / m.slots, m.load, m.name))


def place(
    task: Task, machines: Mapping[str, Machine], busy: Counter[str | None], here: Here
) -> Place:
    if task.branch:
        return _stay(task, machines, busy)
    choice = task.runner
    if here.untrusted and choice in (None, ANY):
        return _keep_away(task, machines, busy, here)
    if choice == LOCAL or (not choice and (here.holds_task or here.has_room & here.has_runtime)):
        return Place()
    named = matching(choice, machines)
    reasons = _reasons(task, named, busy)
    if free := [machine for machine in named if not reasons[machine.name]]:
        return Place(least_busy(free, busy).name)
    offered = any(task.runtime in machine.runtimes for machine in named)
    # Where no machine has the runtime, starting here says how to install it.
    if choice in (None, ANY) and (here.has_runtime or not offered):
        return Place()
    wanted = "a runner" if choice in (None, ANY, REMOTE) else f"a runner that is {choice}"
    if choice and choice in machines:
        return Place(waits_for=f"Waits for the runner {choice}, which {reasons[choice]}.")
    if not named:
        return Place(waits_for=f"Waits for {wanted}, and there is none. See: iwf runner list")
    return Place(waits_for=f"Waits for {wanted}: {_told(reasons)}.")


def _keep_away(
    task: Task, machines: Mapping[str, Machine], busy: Counter[str | None], here: Here
) -> Place:
    """It goes where its files came from, or else waits for a person."""
    names = machines.keys() if task.runner else () if here.holds_task else here.untrusted
    named = [_known(name, machines) for name in names]
    reasons = _reasons(task, named, busy)
    if free := [machine for machine in named if not reasons[machine.name]]:
        return Place(least_busy(free, busy).name)
    source, why = here.untrusted[0], _told(reasons) or "needs the server"
    return Place(
        waits_for=f"Waits, as it starts from unreviewed work from the runner {source}, and {why}. "
        f"To run it on the server: iwf task move {task.id} --runner local. "
        f"To allow that from now on: iwf runner trust {source}"
    )


def best_for(task: Task, names: Iterable[str], machines: Mapping[str, Machine]) -> str:
    named = (_known(name, machines) for name in names)
    return min(named, key=lambda m: (bool(m.absent), bool(unfit(m, task)))).name


def _known(name: str, machines: Mapping[str, Machine]) -> Machine:
    return machines.get(name, Machine(name, absent="was revoked"))


def _reasons(task: Task, named: list[Machine], busy: Counter[str | None]) -> dict[str, str | None]:
    """Why each cannot take it."""
    return {m.name: unfit(m, task) or m.closed or _full(m, busy) for m in named}


def _told(reasons: dict[str, str | None]) -> str:
    more = [f"and {len(reasons) - 3} more"] if len(reasons) > 3 else []
    return "; ".join([*(f"{name} {why}" for name, why in list(reasons.items())[:3]), *more])


def _stay(task: Task, machines: Mapping[str, Machine], busy: Counter[str | None]) -> Place:
    """A task that has started has its worktree and its conversation on one machine."""
    if not task.runs_on:
        return Place()
    machine = _known(task.runs_on, machines)
    waits = f"Waits for the runner {machine.name}, which"
    if why := unfit(machine, task):
        return Place(waits_for=f"{waits} {why}. To go on elsewhere: iwf task move {task.id}")
    why = _full(machine, busy)
    return Place(waits_for=f"{waits} {why}.") if why else Place(machine.name)


def _full(machine: Machine, busy: Counter[str | None]) -> str | None:
    return (
        f"has no free slot of its {machine.slots}" if busy[machine.name] >= machine.slots else None
    )
