"""The merge queue. It is the tasks that are `merging`, so a restart finds it as it was."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile

from ..api import landing as api
from ..api.history import Merge
from ..api.task import State, Task
from ..api.workspace import Workspace
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from ..git import merge as merging
from ..lifecycle.transitions import Effect, Trigger
from ..workspaces.service import Workspaces
from ..worktrees.benches import Benches
from ..worktrees.shell import Abandoned, Job, Shell
from ..worktrees.spares import Spares
from .batch import MOVES_OF_THE_BASE, Batch, Entry, kept_moving
from .checks import Checks, commands_for, failure_in
from .history import History, merge_of

_MAX_MESSAGE = 20_000


def commit_message(text: str | None) -> str | None:
    if text and len(text) > _MAX_MESSAGE:
        raise invalid(f"A commit message has at most {_MAX_MESSAGE:,} characters.", "Shorten it.")
    return (text or "").replace("\0", "").replace("\r\n", "\n").strip("\ufeff \t\n") or None


class MergeQueue(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._entries: dict[str, Entry] = {}
        self._draining: set[str] = set()
        self._gatherers = 0

    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self._benches = self.engine.service(Benches)
        self._history = self.engine.service(History)

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """No batch begins meanwhile, so the tasks that are queued here share one."""
        self._gatherers += 1
        try:
            yield
        finally:
            self._gatherers -= 1
            asyncio.get_running_loop().call_soon(self.engine.changes.notify)

    @handles(Effect.MERGE)
    async def wait_in_line(self, task: Task) -> None:
        if task.state is not State.MERGING:
            return
        entry = self._entries[task.id] = Entry(task)
        self.ledger.touch(task.id, activity="Waiting in the merge queue")
        if task.workspace not in self._draining:
            self._draining.add(task.workspace)
            self.engine.spawn(self._drain(task.workspace))
        try:
            merge = await entry.outcome
        except merging.Conflict as conflict:
            with self.ledger.change() as change:
                change.report(task.id, Trigger.CONFLICTED, error=str(conflict))
        except Abandoned:
            with self.ledger.change() as change:
                change.report(task.id, Trigger.REFUSED)
        else:
            fork = entry.fork or task.fork_commit
            with self.ledger.change() as change:
                change.report(task.id, Trigger.MERGED, merge_commit=merge.commit, fork_commit=fork)
                self._history.record(change, merge)
            self.engine.service(Spares).want(task.workspace, task.base)
        finally:
            del self._entries[task.id]

    def _waiting(self, workspace: str | None) -> list[Entry]:
        undecided = (entry for entry in self._entries.values() if not entry.outcome.done())
        return [entry for entry in undecided if workspace in (None, entry.task.workspace)]

    async def _drain(self, name: str) -> None:
        await self.engine.service(Shell).quiet()
        while self._waiting(name):
            await self.engine.changes.until(lambda: not self._gatherers)
            async with self._benches.turns[name]:
                if waiting := self._waiting(name):
                    await self._land_batch(self._workspaces.by_name[name], waiting)
        self._draining.remove(name)

    async def _land_batch(self, workspace: Workspace, waiting: list[Entry]) -> None:
        first = waiting[0].task
        of_base = (entry for entry in waiting if entry.task.base == first.base)
        entries = list(takewhile(lambda entry: entry.task.sandbox == first.sandbox, of_base))
        try:
            with suppress(Abandoned), self._benches.for_task(workspace, first) as bench:
                await Batch(self.engine, workspace, bench, entries).land()
        except Exception as failure:  # each task's effect reports it
            for entry in entries:
                entry.refuse(failure)

    @handles(api.ListMergeQueue)
    async def list_all(self, request: api.ListMergeQueue) -> list[Task]:
        name = await self._workspaces.name_of(request.workspace)
        return [self.ledger.plan.show(entry.task.id) for entry in self._waiting(name)]

    @handles(api.LeaveQueue)
    async def leave(self, request: api.LeaveQueue) -> Task:
        task = self.ledger[request.id]
        entry = self._entries.get(task.id)
        if not entry or entry.landing or entry.outcome.done():
            cause = "is landing right now" if entry else "is not in the merge queue"
            raise Refusal(f"Task {task.id} {cause}.", "A merged task can be reverted.")
        entry.refuse(Abandoned())
        return await self.ledger.settled(task.id)

    @handles(api.RevertTask)
    async def revert(self, request: api.RevertTask) -> Task:
        message = commit_message(request.message)
        workspace = self._workspaces.by_name[self.ledger[request.id].workspace]
        await self.engine.service(Shell).quiet()
        async with self._benches.turns[workspace.name]:
            task = self.ledger[request.id]
            if task.state is not State.MERGED or not task.merge_commit or task.revert_commit:
                cause = "is reverted already" if task.revert_commit else "has no commit on its base"
                raise Refusal(f"Task {task.id} {cause}.", "There is nothing to revert.")
            with self._benches.for_task(workspace, task) as bench:
                merge = await self._undo(Job(workspace, bench, like=task), task, message)
            with self.ledger.change() as change:
                change.update(task.id, revert_commit=merge.commit)
                self._history.record(change, merge)
        return self.ledger.plan.show(task.id)

    async def _undo(self, job: Job, task: Task, text: str | None) -> Merge:
        bench, checks, old = job.worktree, self.engine.service(Checks), task.merge_commit or ""
        repository, base = bench.repository, task.base
        message = text or f"Revert: {task.title}\n\nThis reverts commit {old}."
        for _ in range(MOVES_OF_THE_BASE):
            tip, before_crash = await repository.tip(base), self._history.intended(task.id)
            if before_crash and await repository.contains(tip, before_crash.commit or ""):
                return before_crash
            await merging.clean_checkout(repository, base)
            await bench.reset(tip)
            new = await repository.contains(tip, old) and await merging.revert(
                bench, base, old, message
            )
            if not new:
                raise Refusal(f"{base} no longer has this work.", "There is nothing to revert.")
            results = await checks.run(job, new, commands_for(job.workspace, []), on_bench=True)
            if failed := failure_in(results):
                raise Refusal(
                    f"Without this task, the check {checks.explain(failed)}",
                    "Revert the tasks that need it first.",
                )
            person = await repository.user()
            merge = merge_of(task, kind="revert", commit=new, checks=results, person=person)
            self._history.intend([merge])
            if await merging.advance(repository, base, tip, new):
                return merge
        raise kept_moving(base)
