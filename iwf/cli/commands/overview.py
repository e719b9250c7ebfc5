"""How the inbox, the overview and search hits are printed."""

import click

from ...api.inbox import Inbox
from ...api.overview import Figures, Overview
from ...api.reading import Hits
from ...api.task import Task
from ..display import describe, table
from ..words import duration, money

COMMANDS: dict[str, click.Command] = {}
_NOTE_LENGTH = 80


def _line(task: Task, word: str, note: str | None) -> tuple[str, ...]:
    note = " ".join((note or "").split())
    short = note if len(note) <= _NOTE_LENGTH else f"{note[: _NOTE_LENGTH - 1]}…"
    return task.id, word, task.workspace, f"{task.title}: {short}" if short else task.title


@describe.register
def _inbox(inbox: Inbox) -> str:
    asked = [
        _line(i.task, i.reason, i.task.question.text if i.task.question else i.task.error)
        for i in inbox.items
    ]
    working = [_line(task, task.state, task.activity) for task in inbox.running]
    parts = [
        table([("ID", "NEEDS", "WORKSPACE", "TASK"), *asked]) if asked else "Nothing needs you."
    ]
    if working:
        parts.append(table([("ID", "STATE", "WORKSPACE", "TASK"), *working]))
    if more := inbox.total + inbox.running_total - len(asked) - len(working):
        parts.append(f"{more} more; raise --limit.")
    return "\n\n".join(parts)


def _figures(f: Figures) -> tuple[str, ...]:
    cost = "" if f.cost_usd is None else money(f.cost_usd)
    to_merge = "" if f.merge_seconds is None else duration(f.merge_seconds)
    counts = map(str, (f.tasks, f.merged, f.open, f.stalled, f.discarded))
    return f.name, *counts, cost, to_merge, duration(f.waited_seconds)


@describe.register
def _overview(overview: Overview) -> str:
    if not overview.total.tasks:
        return "No task started in this period."
    header = ("", "TASKS", "MERGED", "OPEN", "STALLED", "DISCARDED", "COST", "TO MERGE", "WAITED")
    gap = ("",) * len(header)
    days = [_figures(day) for day in overview.days if day.tasks]
    agents = map(_figures, overview.agents)
    return table([header, _figures(overview.total), gap, *agents, gap, *days])


@describe.register
def _hits(found: Hits) -> str:
    rows = [(h.task, str(h.event), f"{h.before}{h.match}{h.after}") for h in found.hits]
    listed = table([("TASK", "EVENT", "TEXT"), *rows]) if rows else "Nothing matches."
    return (
        listed if found.complete else f"{listed}\nThere may be more; raise --limit, or give --id."
    )
