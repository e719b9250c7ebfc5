"""Carrying on with a task on another machine."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..agents.service import Agents
from ..api.events import Notice
from ..api.runner import MoveTask
from ..api.task import State, Task
from ..errors import Refusal
from ..host.sandbox import confined
from ..lifecycle.plan import Revision
from ..lifecycle.transitions import CLOSED, WORKING, Trigger
from ..workspaces.service import Workspaces
from ..worktrees.setting_up import forget_set_up
from . import placement
from .choice import ANY, LOCAL, checked_runner

if TYPE_CHECKING:
    from .service import Runners

_UNDER_WAY = WORKING | {State.QUEUED, State.INTERRUPTED}


async def move(runners: "Runners", request: MoveTask) -> Task:
    engine, ledger = runners.engine, runners.ledger
    task, choice = ledger[request.id], checked_runner(request.runner)
    if task.state in CLOSED | {State.MERGING} or not task.runtime:
        raise Refusal(f"Task {task.id} is {task.state.words}, so it cannot be moved.")
    if not (task.branch or task.state is State.STARTING):
        with ledger.change() as change:
            change.update(task.id, runner=choice or task.runner)
        return ledger.plan.show(task.id)
    target = _destination(runners, task, choice)
    with ledger.change() as change:
        if task.state not in (State.RUNNING, State.WAITING):
            change.report(task.id, Trigger.ABORT)
    await engine.service(Agents).stop(task)
    stopped = await ledger.settled(task.id)  # with a last sync, if the runner is there
    async with runners.mirrors.turn_of(task.id):
        if ledger[task.id].changed_at != stopped.changed_at or stopped.state in WORKING | CLOSED:
            raise Refusal(f"Task {task.id} has gone on meanwhile.", "Move it again.")
        behind = runners.mirrors.is_ahead(task.id)
        if stopped.worktree and (worktree := engine.service(Workspaces).worktree(stopped)).exists:
            forget_set_up(worktree)
        with ledger.change() as change:
            # A CLI keeps its conversations on its own machine, so the next agent gets a summary.
            fields = {"runner": choice or task.runner, "conversation": None, "unreachable": False}
            change.update(task.id, runs_on=target, **fields)
            if task.state is State.FINISHING:
                change.report(task.id, Trigger.FINISH)
            elif task.state in _UNDER_WAY:
                change.report(task.id, Trigger.RESUME)
        runners.release(task.id)
    if stopped.worktree and not (target or stopped.sandbox):
        confined.pop(Path(stopped.worktree), None)
    text = f"Moved from {task.runs_on or 'the server'} to {target or 'the server'}."
    if behind:
        text += f" It goes on from the files that had arrived; later work stays on {task.runs_on}."
    engine.service(Agents).note(task.id, Notice(text))
    return ledger.plan.show(task.id)


def _destination(runners: "Runners", task: Task, choice: str | None) -> str | None:
    asked = choice or task.runner
    if not choice and asked in (None, task.runs_on or LOCAL):
        asked = ANY
    others = [m for m in placement.matching(asked, runners.machines) if m.name != task.runs_on]
    reasons = {m.name: placement.unfit(m, task) or m.closed for m in others}
    if asked != LOCAL and (fit := [m for m in others if not reasons[m.name]]):
        return placement.least_busy(fit, Revision(runners.ledger.plan, 0).busy()).name
    if task.runs_on and (asked == LOCAL or (asked == ANY and runners.scheduling.has_runtime(task))):
        return None
    why = "".join(f" {name} {reason}." for name, reason in list(reasons.items())[:3])
    raise Refusal(
        f"No other machine that is {asked} can take task {task.id}.{why}",
        "Name one with --runner; local is the server.",
    )
