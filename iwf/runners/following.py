"""Syncing a task when its files change, as often as the machines can spare."""

import asyncio
import time
from typing import TYPE_CHECKING

from ..agents.service import Agents
from ..api.events import Notice
from ..errors import Refusal

if TYPE_CHECKING:
    from .service import Runners

_REST_SECONDS = 0.3
_LONGEST_REST_SECONDS = 10


class Following:
    def __init__(self, runners: "Runners") -> None:
        self._runners, self._engine = runners, runners.engine
        self._wanted: set[str] = set()
        self._working: set[str] = set()
        self._complaints: dict[str, str] = {}

    def want(self, task_id: str) -> None:
        self._wanted.add(task_id)
        if task_id not in self._working:
            self._working.add(task_id)
            self._engine.spawn(self._work(task_id))

    async def _work(self, task_id: str) -> None:
        ledger = self._engine.ledger
        try:
            while task_id in self._wanted:
                await self._engine.changes.until(lambda: task_id not in ledger.pending)
                self._wanted.remove(task_id)
                began = time.monotonic()
                if record := self._runners.mirrors.records.get(task_id):
                    await self._sync(task_id, record.runner)
                rest = max(_REST_SECONDS, 2 * (time.monotonic() - began))
                await asyncio.sleep(min(rest, _LONGEST_REST_SECONDS))
        finally:
            self._working.remove(task_id)

    async def _sync(self, task_id: str, runner: str) -> None:
        try:
            await self._runners.host(runner).follow(task_id)
            self._complaints.pop(task_id, None)
        except (Refusal, OSError) as error:
            if task_id not in self._complaints:  # mostly a file that changed under git
                self._complaints[task_id] = ""
                self._wanted.add(task_id)
            elif not self._complaints[task_id]:
                self._complaints[task_id] = text = f"The files shown here lag behind. {error}"
                self._engine.service(Agents).note(task_id, Notice(text))
