"""Holding off sleep for as long as an agent works, or waits for an answer from a phone."""

import asyncio
import sys

from msgspec import Struct

from ..api.computer import SetAwake, ShowAwake, Wakefulness
from ..api.task import Task
from ..engine.changes import Signal
from ..engine.service import Service, handles
from ..lifecycle.transitions import RESTING, WORKING, S

_BUSY = WORKING | (set(S) - RESTING - {S.TODO, S.QUEUED})
# Each holds until `cat` ends, which it does when iwf closes its input or dies.
_HOLD = (
    ["caffeinate", "-i", "cat"]
    if sys.platform == "darwin"
    else ["systemd-inhibit", "--what=sleep", "--who=iwf", "--why=Agents are working", "cat"]
)


class KeepAwake(Struct):
    enabled: bool = False


class Awake(Service):
    def open(self) -> None:
        self._enabled = self.engine.database.setting(KeepAwake).enabled
        self._busy = {task.id for task in self.ledger.plan.tasks.values() if task.state in _BUSY}
        self._holding = False
        self._problem: str | None = None
        self._changed = Signal()
        self.ledger.watchers.append(self._observe)
        self.engine.spawn(self._keep())

    @handles(ShowAwake)
    async def show(self, _: ShowAwake) -> Wakefulness:
        return Wakefulness(self._enabled, self._holding, self._problem)

    @handles(SetAwake)
    async def set(self, request: SetAwake) -> Wakefulness:
        self.engine.database.save_setting(KeepAwake(request.enabled))
        self._enabled = request.enabled
        self._report(self._holding, None)
        self._changed.notify()
        return await self.show(ShowAwake())

    def _observe(self, old: Task | None, new: Task | None) -> None:
        if new and new.state in _BUSY:
            self._busy.add(new.id)
        elif old:
            self._busy.discard(old.id)
        self._changed.notify()

    def _wanted(self) -> bool:
        return self._enabled and bool(self._busy)

    async def _keep(self) -> None:
        while True:
            await self._changed.until(self._wanted)
            problem = await self._hold()
            self._report(False, problem and f"The computer could not be kept awake: {problem}")
            if problem:
                await self._changed.until(lambda: not self._wanted())

    async def _hold(self) -> str | None:
        """Returns once it is no longer wanted, or with the reason why it could not hold."""
        pipe = asyncio.subprocess.PIPE
        try:
            holder = await asyncio.create_subprocess_exec(*_HOLD, stdin=pipe, stderr=pipe)
        except OSError:
            return f"{_HOLD[0]} is not installed."
        assert holder.stdin and holder.stderr
        self._report(True, None)
        unwanted = self.engine.spawn(self._changed.until(lambda: not self._wanted()))
        unwanted.add_done_callback(lambda _, close=holder.stdin.close: close())  # type: ignore[misc]
        said = (await holder.stderr.read()).decode(errors="replace").strip()
        await holder.wait()
        return (said or f"{_HOLD[0]} ended.") if unwanted.cancel() else None

    def _report(self, holding: bool, problem: str | None) -> None:
        self._holding, self._problem = holding, problem
        self.engine.changes.publish("awake")
