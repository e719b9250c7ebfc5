"""Old snapshots, raw output and transcripts go, but only those of work that its base still has."""

import asyncio
import logging
import shutil
import time
from collections import defaultdict
from pathlib import Path

from msgspec import Struct

from ..agents.service import Agents
from ..api.events import Notice
from ..api.task import State, Task
from ..engine.service import Service
from ..errors import Refusal
from ..git.repository import Repository
from ..workspaces.service import Workspaces
from ..worktrees.lifetime import Worktrees
from . import snapshots

DAY = 86_400
_LONGEST_STEP = 7 * DAY
log = logging.getLogger(__name__)


class RetentionClock(Struct):
    """It follows the real one by at most a week at a time, so a wrong date ages nothing at once."""

    now: float | None = None


class Retention(Service):
    def open(self) -> None:
        days = self.engine.settings.days
        self._snapshots = DAY * days("KEEP_SNAPSHOTS_DAYS", 30)
        self._transcripts = DAY * days("KEEP_TRANSCRIPTS_DAYS", 365)
        self.engine.spawn(self._sweep_regularly())

    async def _sweep_regularly(self) -> None:
        period = max(min(DAY, self._snapshots, self._transcripts), 1)
        await asyncio.sleep(min(period, 600))  # the first minutes belong to whoever started iwf
        while True:
            try:
                await self._sweep()
            except (Refusal, OSError) as problem:
                log.warning("Old snapshots and transcripts stay for now: %s", problem)
            await asyncio.sleep(period)

    async def _sweep(self) -> None:
        now, database = time.time(), self.engine.database
        now = min(now, (database.setting(RetentionClock).now or now) + _LONGEST_STEP)
        database.save_setting(RetentionClock(now))
        old = defaultdict(list)
        for task in self.ledger.plan.tasks.values():
            ripe = now - task.changed_at > min(self._snapshots, self._transcripts)
            if ripe and task.head and self._is_over(task):
                old[task.workspace].append(task)
        launches = await asyncio.to_thread(self._launch_folders)
        for tasks in old.values():
            repository = self.engine.service(Workspaces).repository(tasks[0])
            try:
                refs = await snapshots.by_task(repository)
                for task in tasks:
                    age = now - task.changed_at
                    await self._tidy(repository, task, age, refs[task.id], launches[task.id])
            except Refusal as problem:  # it may be on a disk that is unplugged
                log.info("Nothing old is removed for %s: %s", repository.path, problem)

    async def _tidy(
        self, repository: Repository, task: Task, age: float, refs: dict[str, str], raw: list[Path]
    ) -> None:
        await asyncio.sleep(0)
        agents = self.engine.service(Agents)
        by_products = age > self._snapshots and bool(refs or raw)
        # Where no file changed, what the agent said is the work.
        words = (
            age > self._transcripts and task.files_changed and agents.transcript(task.id).count > 1
        )
        if not (by_products or words) or not await _has_landed(repository, task):
            return
        if by_products:
            async with self.engine.service(Worktrees).turn_of(task):
                if self._is_over(task):
                    await snapshots.thin_out(repository, task, refs)
                    for folder in raw:
                        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
        if words and self._is_over(task):
            agents.transcript(task.id).truncate(0)
            text = f"The transcript was removed {self._transcripts / DAY:g} days after the merge."
            agents.note(task.id, Notice(f"{text} IWF_KEEP_TRANSCRIPTS_DAYS sets that time."))

    def _is_over(self, task: Task) -> bool:
        """Nothing has happened to it since it was looked at, and nothing of it is left to do."""
        now = self.ledger.plan.tasks.get(task.id)
        return bool(
            now
            and now.changed_at == task.changed_at
            and now.state in (State.MERGED, State.DONE)
            and not (now.revert_commit or now.error or task.id in self.ledger.pending)
        )

    def _launch_folders(self) -> dict[str, list[Path]]:
        folders = defaultdict(list)
        for folder in (self.engine.settings.home / "launches").glob("*-*"):
            folders[folder.name.rpartition("-")[0]].append(folder)
        return folders


async def _has_landed(repository: Repository, task: Task) -> bool:
    """By git's word and not by the task's state: the base may have been reset since."""
    proof = task.merge_commit or task.head or ""
    return await repository.contains(f"refs/heads/{task.base}", proof)
