"""Reading a task's changes, while it works and after its worktree is gone."""

import asyncio

from ..api.review import Diff, Hunks, ReadDiff, ReadHunks
from ..api.task import Task
from ..engine.service import Service, handles
from ..errors import Refusal
from ..git import diff
from ..lifecycle.transitions import CLOSED
from ..workspaces.service import Workspaces
from .hunks import coloured_lines


class Review(Service):
    @handles(ReadDiff)
    async def read_diff(self, request: ReadDiff) -> Diff:
        task = self.ledger[request.id]
        repository = self.engine.service(Workspaces).repository(task)
        fork, tree = await self._ends(task)
        files = await diff.changed_files(repository, fork, tree)
        patch = None if request.stat else await diff.patch(repository, fork, tree)
        return Diff(task.id, fork, tree, files, patch)

    async def _ends(self, task: Task) -> tuple[str, str]:
        """The commit that the task's work is compared with, and the tree of that work."""
        if task.state in CLOSED:
            task = await self.ledger.settled(task.id)
        if task.start_commit is None:
            raise Refusal(f"Task {task.id} has not started, so it has no diff.", "Start it first.")
        worktree = self.engine.service(Workspaces).worktree(task)
        repository = worktree.repository
        if task.state not in CLOSED and worktree.exists:
            heads, tree = await asyncio.gather(worktree.heads(), worktree.tree())
            return await repository.fork_point(task.base, *heads) or task.start_commit, tree
        kept = task.head if task.head and task.state in CLOSED else f"refs/iwf/{task.id}/latest"
        trees = [await repository.resolve(f"{c}^{{tree}}") for c in (kept, task.start_commit)]
        if not any(trees):
            raise Refusal(f"{repository.path} no longer has this work.", "Put the repository back.")
        return task.fork_commit or task.start_commit, next(filter(None, trees))

    @handles(ReadHunks)
    async def read_hunks(self, request: ReadHunks) -> Hunks:
        repository = self.engine.service(Workspaces).repository(self.ledger[request.id])
        patch, old, new = await asyncio.gather(
            diff.blob_patch(repository, request.old_blob, request.new_blob),
            diff.blob(repository, request.old_blob),
            diff.blob(repository, request.new_blob),
        )
        window = slice(request.start, request.start + request.limit)
        return await asyncio.to_thread(coloured_lines, request.path, patch, old, new, window)
