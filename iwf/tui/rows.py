"""The five lists: a line for each thing, and what is said of the selected one."""

import heapq
from collections.abc import Callable, Iterator
from typing import NamedTuple

from textual.content import Content

from ..api.ops import OpsAction
from ..api.specs import Spec, Turn
from ..api.task import Task
from ..api.teams import Member
from ..cli.words import money
from ..lifecycle.transitions import CLOSED
from .picture import MAX_ROWS, Picture
from .text import MUTED, cell, facts, lines, shown, state

_STATE_WIDTH = 15
_MAX_SHOWN = 2000


class Row(NamedTuple):
    key: str
    workspace: str
    line: Content
    about: Callable[[], Content]
    task: Task | None = None
    spec: Spec | None = None
    step: OpsAction | None = None

    @property
    def transcript(self) -> str | None:
        """A spec's gate and its result have no log, so theirs is the last role's."""
        turns = [turn.task for turn in self.spec.turns if turn.kind == "turn"] if self.spec else []
        return turns[-1] if turns else self.task.id if self.task else None


def _task_row(task: Task, word: str, picture: Picture) -> Row:
    note = task.question.text if task.question else task.error or task.activity or task.waits_for
    line = state(word, _STATE_WIDTH) + cell(task.title) + "  " + cell(note or "", style=MUTED)
    spec = next((spec for spec in picture.specs if spec.task == task.id), None)
    return Row(task.id, task.workspace, line, lambda: _about_task(task), task, spec)


def _about_task(task: Task) -> Content:
    changes = f"+{task.lines_added} −{task.lines_removed}" if task.files_changed else None
    cost = None if task.cost_usd is None else money(task.cost_usd)
    risk = task.risk and f"{task.risk.lower()} risk"
    return lines(
        cell(task.title, style="bold"),
        facts(task.id, task.workspace, task.runtime, task.model, changes, risk, cost),
        shown(task.question.text[:_MAX_SHOWN], "$amber") if task.question else None,
        shown((task.error or "")[:_MAX_SHOWN], "$red"),
        cell(task.waits_for or "", style=MUTED),
    )


def inbox(picture: Picture) -> Iterator[Row]:
    for item in picture.inbox[:MAX_ROWS]:
        yield _task_row(picture.tasks.get(item.task.id, item.task), item.reason, picture)


def tasks(picture: Picture) -> Iterator[Row]:
    """Open ones first, then the newest, so that a change of state seldom moves a row."""
    first = heapq.nsmallest(
        MAX_ROWS, picture.tasks.values(), lambda task: (task.state in CLOSED, -task.created_at)
    )
    return (_task_row(task, task.state, picture) for task in first)


def specs(picture: Picture) -> Iterator[Row]:
    return (_spec_row(spec, picture) for spec in picture.specs)


def _spec_row(spec: Spec, picture: Picture) -> Row:
    line = state(spec.state, 13) + cell(spec.id or "next", 12, "bold")
    line += cell(spec.role or "", 10, MUTED) + cell(spec.title)
    task = picture.tasks.get(spec.task or "")
    return Row(spec.key, spec.workspace, line, lambda: _about_spec(spec), task, spec)


def _about_spec(spec: Spec) -> Content:
    counts = f"handoffs {spec.handoffs}", f"rejections {spec.rejections}"
    cost = None if spec.cost_usd is None else money(spec.cost_usd)
    stages = (cell(r, style="bold $blue" if r == spec.role else MUTED) for r in spec.roles)
    return lines(
        cell(f"{spec.id} {spec.title}", style="bold"),
        facts(spec.workspace, *counts, cost),
        shown(" › ", MUTED).join(stages),
        shown((spec.reason or "")[:_MAX_SHOWN], "$red" if spec.state == "halted" else "$amber"),
        *(cell(warning, style="$orange") for warning in spec.warnings[-2:]),
    )


def roles(picture: Picture) -> Iterator[Row]:
    for workspace, team in picture.teams.items():
        yield from (_role_row(workspace, member, picture) for member in team.members)


def _role_row(workspace: str, member: Member, picture: Picture) -> Row:
    turns = [t for spec in picture.specs if spec.workspace == workspace for t in spec.turns]
    own = [turn for turn in turns if (turn.kind, turn.role) == ("turn", member.role)]
    latest: Turn | None = max(own, key=lambda t: (not t.ended_at, t.started_at), default=None)
    queue = f"next: {', '.join(member.queued)}" if member.queued else ""
    line = state("working" if member.working else "free", 12) + cell(member.role, 12, "bold")
    line += cell(workspace, 14, MUTED) + cell(", ".join(member.working)) + " "
    about = lines(
        cell(member.role, style="bold"),
        facts(member.agent, member.runtime, member.model, member.permissions),
        facts(f"May change: {member.writes}"),
    )
    task = picture.tasks.get(latest.task) if latest else None
    key = f"{workspace}/{member.role}"
    return Row(key, workspace, line + cell(queue, style=MUTED), lambda: about, task)


def ops(picture: Picture) -> Iterator[Row]:
    for workspace, steps in picture.ops.items():
        yield from (_step_row(workspace, step, picture) for step in steps[:MAX_ROWS])


def _step_row(workspace: str, step: OpsAction, picture: Picture) -> Row:
    awaits = step.id in picture.teams[workspace].ops_awaiting
    status = "awaits approval" if awaits else step.status.replace("_", " ")
    line = state(step.priority_override or step.priority, 12) + cell(step.spec_id, 12, "bold")
    line += cell(status, 16, "$amber" if awaits else MUTED) + cell(step.title)
    about = lines(
        shown((step.description or step.title)[:_MAX_SHOWN], "bold"),
        facts(step.id, workspace, step.category, step.source_agent and f"from {step.source_agent}"),
        facts(step.verification_cmd and f"Verify with: {step.verification_cmd}"),
    )
    task = picture.tasks.get(step.task or "")
    return Row(f"{workspace}/{step.id}", workspace, line, lambda: about, task, step=step)


class Tab(NamedTuple):
    name: str
    rows: Callable[[Picture], Iterator[Row]]
    count: Callable[[Picture], int]
    when_empty: str


def _open_tasks(picture: Picture) -> int:
    return sum(task.state not in CLOSED for task in picture.tasks.values())


def _working_roles(picture: Picture) -> int:
    return sum(bool(member.working) for team in picture.teams.values() for member in team.members)


TABS = (
    Tab("Inbox", inbox, lambda p: len(p.inbox), "Nothing needs you."),
    Tab("Tasks", tasks, _open_tasks, "No tasks yet. Press c to start one."),
    Tab(
        "Specs",
        specs,
        lambda p: sum(spec.ended_at is None for spec in p.specs),
        "No specs yet. Start one with: iwf spec start ID",
    ),
    Tab("Roles", roles, _working_roles, "No team yet. Set one up with: iwf team init"),
    Tab("Ops", ops, lambda p: sum(map(len, p.ops.values())), "No manual step is open."),
)
