"""A task's worktree from its making to its removal, and the merge in between."""

import asyncio
from collections import defaultdict
from typing import Any

from ..agents.mailbox import post
from ..api import landing as api
from ..api.task import State, Task
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal
from ..git import command as git
from ..git.diff import changed_files
from ..git.merge import Conflict, land
from ..git.worktree import name_files, snapshot_base
from ..lifecycle.transitions import CLOSED, Effect, Trigger
from ..tasks.text import checked_text
from ..workspaces.service import Workspaces

_NEEDS_WORKTREE = (State.QUEUED, State.STARTING, State.FINISHING)


class Landing(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._merge_turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)

    @handles(api.FinishTask)
    async def finish(self, request: api.FinishTask) -> Task:
        return await self._carry_out(request.id, Trigger.FINISH)

    @handles(api.MergeTask)
    async def merge(self, request: api.MergeTask) -> Task:
        message = request.message and checked_text(request.message, "message").replace("\0", "")
        if self.ledger[request.id].state is State.IDLE:
            await self._carry_out(request.id, Trigger.FINISH)
        task = self.ledger[request.id]
        if request.tree and task.head:
            finished = await self._workspaces.repository(task).resolve(f"{task.head}^{{tree}}")
            if finished != request.tree:
                raise _changed_since("you saw its diff")
        return await self._carry_out(task.id, Trigger.MERGE, merge_message=message or None)

    @handles(api.DiscardTask)
    async def discard(self, request: api.DiscardTask) -> Task:
        return await self._carry_out(request.id, Trigger.DISCARD)

    @handles(api.RestoreTask)
    async def restore(self, request: api.RestoreTask) -> Task:
        return await self._carry_out(request.id, Trigger.RESTORE)

    async def _carry_out(self, task_id: str, verb: Trigger, **fields: Any) -> Task:
        with self.ledger.change() as change:
            change.ask(task_id, verb, **fields)
        task = await self.ledger.settled(task_id)
        if task.error:
            raise Refusal(f"Task {task_id} is {task.state.replace('_', ' ')}. {task.error}")
        return task

    @handles(Effect.PREPARE)
    async def prepare(self, task: Task) -> None:
        """See that the task has its worktree: a new one, or one rebuilt from what was kept."""
        if task.state not in _NEEDS_WORKTREE:
            return
        repository = self._workspaces.repository(task)
        if task.start_commit is None:
            (branch, path), commit = await asyncio.gather(
                self.engine.host_of(task).free_names(repository, task), repository.tip(task.base)
            )
            # Recorded before anything is made: iwf removes only what it has a record of.
            task = self._record(task, branch=branch, worktree=str(path), start_commit=commit)
            await self._create(task, commit)
        elif not self._workspaces.worktree(task).exists:
            assert task.branch
            snapshot = await repository.resolve(f"refs/iwf/{task.id}/latest")
            taken_on = snapshot and await snapshot_base(repository, snapshot)
            commit = await repository.find_branch(task.branch) or taken_on or task.start_commit
            pending = snapshot if snapshot and taken_on == commit != snapshot else ""
            await self._workspaces.worktree(task).create(commit, task.branch, pending)

    async def _create(self, task: Task, commit: str) -> None:
        try:
            await self._workspaces.worktree(task).create(commit, task.branch)
        except (Refusal, OSError):
            await self._delete_branch(task)
            self._record(task, branch=None, worktree=None, start_commit=None)
            raise

    @handles(Effect.SNAPSHOT)
    async def snapshot_turn(self, task: Task) -> None:
        if task.worktree and (worktree := self._workspaces.worktree(task)).exists:
            snapshot = await worktree.snapshot()
            await worktree.repository.keep(f"{task.id}/turn-{task.turns}", snapshot)
            self._record(task, **await self._keep_latest(task, snapshot))

    @handles(Effect.UPDATE)
    async def update_from_base(self, task: Task) -> None:
        if task.state not in _NEEDS_WORKTREE:
            return
        worktree = self._workspaces.worktree(task)
        await self._keep_latest(task, await worktree.snapshot())
        tip = await worktree.repository.tip(task.base)
        if clashes := await worktree.start_merge(tip):
            text = (
                f"{task.base} has moved on and is being merged into your branch. Resolve the "
                f"conflict markers in {name_files(clashes, 100)}, keeping the intent of both sides."
            )
            with self.ledger.change() as change:
                post(change.session, task.id, text, once=f"{task.turns} {tip}")

    @handles(Effect.COMMIT)
    async def commit(self, task: Task) -> None:
        if task.state is State.FINISHING:
            worktree = self._workspaces.worktree(task)
            # A hook may rewrite files or stash them.
            await worktree.repository.keep(f"{task.id}/latest", await worktree.snapshot())
            head = await worktree.commit(task.title)
            summary = await self._keep_latest(task, head)
            with self.ledger.change() as change:
                change.report(task.id, Trigger.COMMITTED, head=head, **summary)

    @handles(Effect.MERGE)
    async def land_on_base(self, task: Task) -> None:
        if task.state is not State.MERGING:
            return
        assert task.head
        bench = self._workspaces.merge_worktree(self._workspaces.by_name[task.workspace])
        repository, worktree = bench.repository, self._workspaces.worktree(task)
        async with self._merge_turns[task.workspace]:
            finished = await repository.resolve(f"{task.head}^{{tree}}")
            if worktree.exists and await worktree.tree() != finished:
                raise _changed_since("it was finished")
            fork = await repository.fork_point(task.base, task.head)
            try:
                message = task.merge_message or f"Merge: {task.title}"
                merge = await land(bench, task.base, task.head, message)
            except Conflict as conflict:
                with self.ledger.change() as change:
                    change.report(task.id, Trigger.CONFLICTED, error=str(conflict))
                return
            # Once the base has the work, git can no longer say where the work began.
            fork = task.fork_commit if fork == task.head else fork
            with self.ledger.change() as change:
                change.report(task.id, Trigger.MERGED, merge_commit=merge, fork_commit=fork)

    @handles(Effect.REMOVE)
    async def remove(self, task: Task) -> None:
        if not task.branch or task.state not in CLOSED:
            return
        worktree = self._workspaces.worktree(task)
        repository = worktree.repository
        tip = await repository.find_branch(task.branch)
        if tip:
            await repository.keep(f"{task.id}/branch", tip)
        if worktree.exists:
            snapshot = await worktree.snapshot()
            summary = await self._keep_latest(task, snapshot)
            if task.state is State.DISCARDED:
                self._record(task, head=snapshot, **summary)
        await worktree.remove()
        await self._delete_branch(task)

    async def _delete_branch(self, task: Task) -> None:
        assert task.branch
        repository = self._workspaces.repository(task)
        async with repository.worktree_lock:
            # Git refuses if the user has checked it out somewhere, and then it is theirs.
            await git.attempt(repository.path, "branch", "-D", task.branch)

    async def _keep_latest(self, task: Task, commit: str) -> dict[str, Any]:
        """Hold `commit` as the task's newest work. Returns the fields that describe it."""
        repository = self._workspaces.repository(task)
        await repository.keep(f"{task.id}/latest", commit)
        fork = await repository.fork_point(task.base, commit) or task.start_commit or commit
        files = await changed_files(repository, fork, commit)
        return {
            "fork_commit": fork,
            "files_changed": len(files),
            "lines_added": sum(file.added for file in files),
            "lines_removed": sum(file.removed for file in files),
        }

    def _record(self, task: Task, **fields: Any) -> Task:
        with self.ledger.change() as change:
            change.update(task.id, **fields)
        return self.ledger[task.id]


def _changed_since(when: str) -> Refusal:
    return Refusal(
        f"The task's files have changed since {when}.",
        "Finish it again, read the new diff, then merge.",
    )
