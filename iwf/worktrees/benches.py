"""The worktrees in which a workspace's merges are made and checked."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from ..api.task import Task
from ..api.workspace import Workspace
from ..engine.engine import Engine
from ..engine.service import Service
from ..git.repository import Repository
from ..git.worktree import Worktree
from ..workspaces.service import Workspaces


class Benches(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """By workspace. Held by whoever uses one of its benches."""

    def open(self) -> None:
        self.engine.service(Workspaces).on_removing.append(self.remove)

    def of(self, workspace: Workspace, sandboxed: bool = False) -> Worktree:
        """What sandboxed code leaves behind must never run outside, so it has its own."""
        name = "_merge-sandboxed" if sandboxed else "_merge"
        folder = self.engine.settings.worktrees / workspace.name / name
        return Worktree(Repository(workspace.path), folder)

    @contextmanager
    def for_task(self, workspace: Workspace, task: Task) -> Iterator[Worktree]:
        bench = self.of(workspace, bool(task.sandbox))
        with self.engine.host_of(task).confining(task, bench.path):
            yield bench

    async def remove(self, workspace: Workspace) -> None:
        async with self.turns[workspace.name]:
            for sandboxed in (False, True):
                await self.of(workspace, sandboxed).remove()
