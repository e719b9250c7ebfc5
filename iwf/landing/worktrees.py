"""A task's worktree: making it, snapshotting it and removing it."""

import asyncio
from typing import Any

from ..api.task import State, Task
from ..engine.service import Service, handles
from ..errors import Refusal
from ..git import command as git
from ..git.diff import changed_files
from ..git.worktree import name_files, snapshot_base
from ..lifecycle.transitions import CLOSED, Effect, Trigger
from ..workspaces.service import Workspaces
from .fork import fork_of
from .hooks import LandingHooks, notify

NEEDS_WORKTREE = (State.QUEUED, State.STARTING, State.FINISHING)


class Worktrees(Service):
    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)

    @handles(Effect.PREPARE)
    async def prepare(self, task: Task) -> None:
        """See that the task has its worktree: a new one, or one rebuilt from what was kept."""
        if task.state not in NEEDS_WORKTREE:
            return
        if task.start_commit is None:
            task = await self._create(task)
        elif not self._workspaces.worktree(task).exists:
            await self._rebuild(task)
        if task.state is State.STARTING and not (task.turns or task.mending):
            await self.take_in(task)

    async def _create(self, task: Task) -> Task:
        repository = self._workspaces.repository(task)
        (branch, path), (commit, pending) = await asyncio.gather(
            self.engine.host_of(task).free_names(repository, task), self._start(task)
        )
        # Recorded before anything is made: iwf removes only what it has a record of.
        task = self.record(task, branch=branch, worktree=str(path), start_commit=commit)
        try:
            await self._workspaces.worktree(task).create(commit, branch, pending)
        except (Refusal, OSError):
            await self._delete_branch(task)
            self.record(task, branch=None, worktree=None, start_commit=None)
            raise
        if pending:
            task = self.record(task, to_merge=[c for c in task.to_merge if c != pending])
        return task

    async def _start(self, task: Task) -> tuple[str, str]:
        """The commit to check out, and a snapshot whose files go on top of it, if any."""
        repository = self._workspaces.repository(task)
        if task.from_branch or not (task.start_from or task.to_merge):
            return await repository.tip(task.from_branch or task.base), ""
        first, *_ = await repository.independent(*task.to_merge, *task.start_from)
        if first not in task.to_merge:
            return first, ""
        commit = await snapshot_base(repository, first)
        if commit == first:
            return commit, ""
        await repository.keep(f"{task.id}/latest", first)
        return commit, first

    async def _rebuild(self, task: Task) -> None:
        assert task.branch and task.start_commit
        repository = self._workspaces.repository(task)
        snapshot = await repository.resolve(f"refs/iwf/{task.id}/latest")
        taken_on = snapshot and await snapshot_base(repository, snapshot)
        commit = await repository.find_branch(task.branch) or taken_on or task.start_commit
        pending = snapshot if snapshot and taken_on == commit != snapshot else ""
        await self._workspaces.worktree(task).create(commit, task.branch, pending)

    async def take_in(self, task: Task) -> bool:
        """Merge in the commits that the task is to have. False if it is now in conflict."""
        wanted = [*task.start_from, *task.to_merge]
        if not wanted or (wanted == [task.start_commit] and not task.to_merge):
            return True
        worktree = self._workspaces.worktree(task)
        clashes = await worktree.unmerged() or await worktree.take_in(wanted)
        with self.ledger.change() as change:
            if clashes:
                error = (
                    f"The work that it takes in clashes in {name_files(clashes)}. "
                    "Resume the task to have its agent resolve that."
                )
                if change.report(task.id, Trigger.CONFLICTED, error=error) and task.mending:
                    change.report(task.id, Trigger.RESUME)
            else:
                left = [commit for commit in change[task.id].to_merge if commit not in wanted]
                change.update(task.id, to_merge=left)
        return not clashes

    @handles(Effect.SNAPSHOT)
    async def snapshot_turn(self, task: Task) -> None:
        if task.worktree and (worktree := self._workspaces.worktree(task)).exists:
            snapshot = await worktree.snapshot()
            await worktree.repository.keep(f"{task.id}/turn-{task.turns}", snapshot)
            task = self.record(task, **await self.keep_latest(task, snapshot))
            await notify(self.engine.service(LandingHooks).on_snapshot, task, snapshot)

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
            summary = await self.keep_latest(task, snapshot)
            if task.state is not State.MERGED or not task.head:
                self.record(task, head=snapshot, **summary)
        await worktree.remove()
        await self._delete_branch(task)

    async def _delete_branch(self, task: Task) -> None:
        assert task.branch
        repository = self._workspaces.repository(task)
        async with repository.worktree_lock:
            # Git refuses if the user has checked it out somewhere, and then it is theirs.
            await git.attempt(repository.path, "branch", "-D", task.branch)

    async def keep_latest(self, task: Task, commit: str) -> dict[str, Any]:
        """Hold `commit` as the task's newest work. Returns the fields that describe it."""
        repository = self._workspaces.repository(task)
        await repository.keep(f"{task.id}/latest", commit)
        fork = await fork_of(repository, task, commit)
        files = await changed_files(repository, fork, commit)
        return {
            "fork_commit": fork,
            "files_changed": len(files),
            "lines_added": sum(file.added for file in files),
            "lines_removed": sum(file.removed for file in files),
        }

    def record(self, task: Task, **fields: Any) -> Task:
        with self.ledger.change() as change:
            change.update(task.id, **fields)
        return self.ledger[task.id]
