"""The watcher of CPU and memory on this machine. It samples while a limit is set."""

import asyncio
import logging
from typing import TYPE_CHECKING

from ..api.agent_choice import Limits
from ..api.task import Task
from ..errors import Refusal
from .meter import SAMPLE_SECONDS, Meter

if TYPE_CHECKING:
    from .service import Guardrails

log = logging.getLogger(__name__)


class Resources:
    def __init__(self, guardrails: "Guardrails") -> None:
        self._guardrails = guardrails
        self._watching: asyncio.Task[None] | None = None

    def close(self) -> None:
        if self._watching:
            self._watching.cancel()

    def attend(self, task: Task) -> None:
        limits = task.id in self._guardrails.agents.launches and self._guardrails.of(task)
        resting = not self._watching or self._watching.done()
        if resting and limits and (limits.max_memory or limits.max_cpu):
            self._watching = asyncio.create_task(self._watch())

    def _limits(self, task_id: str) -> Limits | None:
        """Those that the watcher has to keep for the task's process."""
        launch = self._guardrails.agents.launches.get(task_id)
        if not (launch and launch.listening) or self._guardrails.ledger[task_id].runs_on:
            return None
        limits = self._guardrails.of(self._guardrails.ledger[task_id])
        if launch.capped and launch.capped.max_cpu:
            limits.max_cpu = None
        return limits if limits.max_memory or limits.max_cpu else None

    async def _watch(self) -> None:
        meter = Meter(self._guardrails.engine.settings)
        launches = self._guardrails.agents.launches
        while watched := {
            launch.id: (task_id, limits)
            for task_id, launch in launches.items()
            if (limits := self._limits(task_id))
        }:
            for launch_id, reason in await meter.over(watched):
                task_id = watched[launch_id][0]
                try:
                    if self._limits(task_id) and launches[task_id].id == launch_id:
                        self._guardrails.trip(task_id, reason)
                except (Refusal, OSError) as error:
                    log.warning("Task %s is over a limit, which waits: %s", task_id, error)
            await asyncio.sleep(SAMPLE_SECONDS)
