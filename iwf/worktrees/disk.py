"""Showing the disk that worktrees take, and giving back what holds no work."""

import asyncio
import subprocess
from pathlib import Path
from typing import Literal

from ..api.readiness import DiskUse, MeasureDisk, ReclaimDisk
from ..api.task import State
from ..api.workspace import Workspace
from ..engine.service import Service, handles
from ..lifecycle.transitions import CLOSED
from ..workspaces.service import Workspaces
from .benches import Benches
from .lifetime import Worktrees
from .spares import Spares
from .tidying import RESCUED


def _size(path: str) -> int:
    kilobytes = subprocess.run(["du", "-sk", path], capture_output=True, check=False).stdout
    return 1024 * int(kilobytes.split(b"\t")[0] or 0)


class Disk(Service):
    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self._benches = self.engine.service(Benches)

    @handles(MeasureDisk)
    async def measure(self, request: MeasureDisk) -> list[DiskUse]:
        named = request.workspace and await self._workspaces.find(request.workspace)
        workspaces = [named] if named else list(self._workspaces.by_name.values())
        uses = [use for workspace in workspaces for use in self._folders(workspace)]

        def measured() -> list[DiskUse]:
            present = [use for use in uses if Path(use.path).exists()]
            for use in present:
                use.bytes = _size(use.path)
            return sorted(present, key=lambda use: -use.bytes)

        return await asyncio.to_thread(measured)

    def _folders(self, workspace: Workspace) -> list[DiskUse]:
        name, title = workspace.name, "Where merges are checked"
        benches = [self._benches.of(workspace, sandboxed).path for sandboxed in (False, True)]
        uses = [DiskUse(name, "merge", None, title, str(path), 0, True) for path in benches]
        title, shelter = "Repositories from closed tasks", benches[0].with_name(RESCUED)
        uses.append(DiskUse(name, "rescued", None, title, str(shelter), 0, False))
        if spare := self.engine.service(Spares).rows.get(name):
            title = "Ready for the next task" if spare.ready_at else "Spare, not set up yet"
            uses.append(DiskUse(name, "spare", None, title, spare.path, 0, True))
        for task in self.ledger.plan.tasks.values():
            if task.workspace == name and task.worktree:
                left = task.state in CLOSED and task.id not in self.ledger.pending
                kind: Literal["leftover", "task"] = "leftover" if left else "task"
                uses.append(DiskUse(name, kind, task.id, task.title, task.worktree, 0, left))
        return uses

    @handles(ReclaimDisk)
    async def reclaim(self, request: ReclaimDisk) -> list[DiskUse]:
        uses = await self.measure(MeasureDisk(request.workspace))
        for use in uses:
            workspace = self._workspaces.by_name[use.workspace]
            if use.kind == "spare":
                await self.engine.service(Spares).drop(workspace)
            elif use.kind == "merge" and not self._benches.turns[use.workspace].locked():
                await self._benches.remove(workspace)
            elif use.task and (use.reclaimable or request.in_review):
                await self._reclaim_task(use.task)
        return await asyncio.to_thread(lambda: [u for u in uses if not Path(u.path).exists()])

    async def _reclaim_task(self, task_id: str) -> None:
        worktrees, task = self.engine.service(Worktrees), self.ledger[task_id]
        if task.state in CLOSED:
            await worktrees.remove(task)
            worktrees.record(task, error=None)
            return
        async with worktrees.turn_of(task):
            task, worktree = self.ledger[task_id], self._workspaces.worktree(task)
            at_rest = task.state is State.AWAITING_REVIEW and task_id not in self.ledger.pending
            if at_rest and worktree.exists and await worktree.snapshot() == task.head:
                await worktrees.put_away(task)
