"""Running each task's stored effects in order. A restart is the same: it finds some undone."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from ..api.task import Task
from ..errors import Refusal, storage_failed
from ..lifecycle.transitions import Effect, Trigger
from .ledger import Ledger

RETRY_SECONDS = 2.0
log = logging.getLogger(__name__)


class EffectRunner:
    def __init__(self, ledger: Ledger, perform: Callable[[Effect, Task], Awaitable[None]]) -> None:
        self._ledger = ledger
        self._perform = perform
        self._workers: dict[str, asyncio.Task[None]] = {}

    def open(self) -> None:
        self._ledger.watchers.append(lambda _, task: self._wake(task.id) if task else None)
        for task_id in self._ledger.pending:
            self._wake(task_id)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.cancel()

    def _wake(self, task_id: str) -> None:
        if task_id in self._ledger.pending and task_id not in self._workers:
            self._workers[task_id] = asyncio.create_task(self._work(task_id))

    async def _work(self, task_id: str) -> None:
        try:
            while queue := self._ledger.pending.get(task_id):
                try:
                    await self._run(queue[0][1], task_id)
                    self._ledger.complete_effect(task_id)
                except Refusal as unrecorded:
                    log.warning("Task %s waits: %s", task_id, unrecorded)
                    await asyncio.sleep(RETRY_SECONDS)
        finally:
            del self._workers[task_id]

    async def _run(self, effect: Effect, task_id: str) -> None:
        try:
            await self._perform(effect, self._ledger[task_id])
            return
        except Refusal as refusal:
            error = str(refusal)
        except OSError as failure:
            error = str(storage_failed(failure))
        except Exception as fault:
            log.exception("The %s of task %s failed", effect, task_id)
            error = f"iwf failed to {effect} ({fault!r}). The server's log has the details."
        with self._ledger.change() as change:
            ends = (Trigger.REFUSED, Trigger.FAILED)
            ended = any(change.report(task_id, trigger, error=error) for trigger in ends)
            if not (ended or change[task_id].error):
                change.update(task_id, error=error)
