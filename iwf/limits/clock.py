"""The limits on time and silence, and the flag on a silent task.

They go by the monotonic clock, which nobody sets, and which stands still while the computer
sleeps. All processes share it, so a reading outlasts a restart of the server.
"""

import time
from typing import TYPE_CHECKING

from ..agents.alarms import Alarms
from ..api.task import Cause, State, Task
from ..engine.ledger import Change
from ..lifecycle.transitions import IN_TURN
from .effective import reached

if TYPE_CHECKING:
    from .service import Guardrails

SILENT_SECONDS = 120


class Clock:
    def __init__(self, guardrails: "Guardrails") -> None:
        self._guardrails = guardrails
        self._ledger = guardrails.ledger
        self._silent_after = guardrails.engine.settings.seconds("SILENT_SECONDS", SILENT_SECONDS)
        self._alarms = Alarms(self._check, time.monotonic)
        self._ledger.stamps.append(_count_working_time)
        now = time.monotonic()
        for task_id in self._ledger.plan.by_state[State.RUNNING]:
            # A runner's agent outlasts a reboot here, at which the clock begins anew.
            since = min(self._ledger[task_id].uptime_at_change or now, now)
            self._ledger.touch(task_id, uptime_at_change=since)

    def close(self) -> None:
        self._alarms.close()

    def attend(self, task: Task) -> None:
        if task.state is not State.RUNNING:
            return self._alarms.set(task.id, None)
        # A task that is already flagged may speak, and fall silent again.
        heard = time.monotonic() if task.silent_since else self._heard_at(task)
        return self._alarms.set(task.id, min([heard + self._silent_after, *self._deadlines(task)]))

    def _check(self, task_id: str) -> None:
        task, now = self._ledger[task_id], time.monotonic()
        for deadline, (reason, cause) in self._deadlines(task).items():
            if deadline <= now:
                return self._guardrails.trip(task_id, reason, cause)
        if (silence := now - self._heard_at(task)) >= self._silent_after and not task.silent_since:
            self._ledger.touch(task_id, silent_since=time.time() - silence)
        return self.attend(self._ledger[task_id])

    def _deadlines(self, task: Task) -> dict[float, tuple[str, Cause]]:
        limits = self._guardrails.of(task)
        found: dict[float, tuple[str, Cause]] = {}
        if minutes := limits.max_minutes:
            reason = reached(f"time limit of {minutes:g} min", "max-minutes", task.id)
            found[_since(task) - task.worked_seconds + minutes * 60] = reason, "limit"
        if minutes := limits.max_silence:
            reason = reached(f"silence limit of {minutes:g} min", "max-silence", task.id)
            found[self._heard_at(task) + minutes * 60] = reason, "silence"
        return found

    def _heard_at(self, task: Task) -> float:
        launch = self._guardrails.agents.launches.get(task.id)
        return max(_since(task), launch.process.heard_at if launch else 0)


def _since(task: Task) -> float:
    return task.uptime_at_change or time.monotonic()


def _count_working_time(change: Change) -> None:
    """The time that a task waits for a person does not count."""
    now = time.monotonic()
    for old, task in change.pairs():
        if old and old.state is not task.state and not IN_TURN.isdisjoint((old.state, task.state)):
            ran = now - _since(old) if old.state is State.RUNNING else 0
            change.update(
                task.id,
                worked_seconds=old.worked_seconds + ran if task.state in IN_TURN else 0,
                uptime_at_change=now if task.state is State.RUNNING else None,
                silent_since=None,
            )
