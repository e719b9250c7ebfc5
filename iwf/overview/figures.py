"""Summing up tasks, without I/O."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from statistics import median

from ..api.overview import Figures, Overview
from ..api.task import State, Task
from ..inbox.reasons import waited
from ..lifecycle.transitions import CLOSED, STALLED


def summarise(tasks: Iterable[Task], days: int, now: float) -> Overview:
    today = date.fromtimestamp(now)
    by_day: dict[date, list[Task]] = {today - timedelta(n): [] for n in reversed(range(days))}
    by_agent: defaultdict[str, list[Task]] = defaultdict(list)
    for task in tasks:
        # A workflow's approvals and its result are tasks too, but no agent works on them.
        if not (task.started_at and task.runtime):
            continue
        if (day := date.fromtimestamp(task.started_at)) in by_day:
            by_day[day].append(task)
            by_agent[" ".join(filter(None, (task.runtime, task.model)))].append(task)
    agents = sorted(by_agent, key=lambda name: (-len(by_agent[name]), name))
    return Overview(
        total=_figures("all", [task for group in by_day.values() for task in group], now),
        days=[_figures(day.isoformat(), group, now) for day, group in by_day.items()],
        agents=[_figures(name, by_agent[name], now) for name in agents],
    )


def _figures(name: str, tasks: list[Task], now: float) -> Figures:
    states = Counter(task.state for task in tasks)
    costs = [task.cost_usd for task in tasks if task.cost_usd is not None]
    spans = [t.changed_at - t.started_at for t in tasks if t.state is State.MERGED and t.started_at]
    merged = states[State.MERGED] + states[State.DONE]
    closed, stalled = (sum(states[state] for state in group) for group in (CLOSED, STALLED))
    return Figures(
        name=name,
        tasks=len(tasks),
        merged=merged,
        discarded=closed - merged,
        stalled=stalled,
        open=len(tasks) - closed - stalled,
        cost_usd=round(sum(costs), 6) if costs else None,
        unpriced=len(tasks) - len(costs),
        merge_seconds=median(spans) if spans else None,
        waited_seconds=sum(waited(task, now) for task in tasks),
    )
