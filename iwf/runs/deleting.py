"""Deleting a run that has ended. The task that holds its changes stays, as one of its own."""

import asyncio
from contextlib import suppress
from pathlib import Path

from ..api.run import ENDED
from ..api.task import Task
from ..engine.engine import Engine
from ..errors import Refusal
from ..git import command as git
from ..git.repository import Repository
from ..lifecycle.transitions import CLOSED, Trigger
from ..retention import snapshots
from ..workspaces.service import Workspaces
from .book import RunBook
from .records import RunRecord


async def delete_run(engine: Engine, book: RunBook, run_id: str) -> None:
    ledger = engine.ledger
    _refuse_if_needed(engine, book[run_id].record)
    # Failed steps still have worktrees, which discarding snapshots and removes.
    with ledger.change() as change:
        for step in _steps(engine, run_id):
            change.report(step.id, Trigger.DISCARD)
    await asyncio.gather(*(ledger.settled(step.id) for step in _steps(engine, run_id)))
    _refuse_if_needed(engine, record := book[run_id].record)
    for step in (steps := _steps(engine, run_id)):
        if step.state not in CLOSED or (step.worktree and Path(step.worktree).exists()):
            cause = f"The worktree of its task {step.id} could not be removed. {step.error or ''}"
            raise Refusal(cause.strip(), "Mend that, then try again.")
    with ledger.change() as change:
        for task in _tasks(engine, run_id):
            change.update(task.id, run=None)
        for step in steps:
            change.delete(step.id)
        book.remove(change.session, run_id)
    repository = Repository(engine.service(Workspaces).by_name[record.place.workspace].path)
    with suppress(Refusal):  # the repository or the base may be gone, and refs do no harm
        await _drop_refs(
            repository, steps, record.place.base, ledger.plan.tasks.get(record.result or "")
        )
    if not (record.place.checkouts or record.result):  # its empty branch in the scratch workspace
        await git.attempt(repository.path, "branch", "-d", record.place.base)


async def _drop_refs(
    repository: Repository, steps: list[Task], base: str, result: Task | None
) -> None:
    """Those of work that the base or the result has. A step's other work stays in `latest`."""
    holders = [f"refs/heads/{base}", *filter(None, [result and result.head])]
    merged = await repository.refs(*(f"--merged={each}" for each in holders), "refs/iwf/")
    held, refs = set(merged.values()), await snapshots.by_task(repository)
    orders = [
        f"delete refs/iwf/{step.id}/{name} {commit}\n"
        for step in steps
        for name, commit in refs[step.id].items()
        if commit in held or name == "live"
    ]
    await git.run(repository.path, "update-ref", "--stdin", stdin="".join(orders).encode())


def _refuse_if_needed(engine: Engine, record: RunRecord) -> None:
    plan = engine.ledger.plan
    if record.state not in ENDED:
        raise Refusal(f"Run {record.id} is {record.state}.", "Wait for it, or cancel it.")
    if record.result and plan[record.result].state not in CLOSED:
        remedy = f"Merge them, or discard them with: iwf task discard {record.result}"
        raise Refusal(f"Run {record.id} has changes that are not merged.", remedy)
    for step in _steps(engine, record.id):
        if waiting := [key for key in plan.graph.succ[step.id] if plan[key].state not in CLOSED]:
            cause = f"Task {waiting[0]} builds on its step {step.step}."
            raise Refusal(cause, "Merge, discard or unlink that task first.")


def _tasks(engine: Engine, run_id: str) -> list[Task]:
    return [task for task in engine.ledger.plan.tasks.values() if task.run == run_id]


def _steps(engine: Engine, run_id: str) -> list[Task]:
    return [task for task in _tasks(engine, run_id) if task.step]
