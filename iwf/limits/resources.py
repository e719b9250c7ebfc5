"""The watcher of CPU and memory. No event reports their use, so it samples while a limit is set."""

import asyncio
import logging
import time
from collections import defaultdict, deque
from typing import TYPE_CHECKING

from ..api.agent_choice import Limits
from ..api.task import Task
from ..errors import Refusal
from ..host.census import Census, Use
from .effective import reached

if TYPE_CHECKING:
    from .service import Guardrails

SAMPLE_SECONDS = 1.0
CPU_WINDOW_SECONDS = 30
"""A build may take every core for a moment."""
_SAMPLES_OF_CPU = 5
log = logging.getLogger(__name__)


class Resources:
    def __init__(self, guardrails: "Guardrails") -> None:
        self._guardrails = guardrails
        self._window = guardrails.engine.settings.seconds("CPU_WINDOW_SECONDS", CPU_WINDOW_SECONDS)
        self._watching: asyncio.Task[None] | None = None
        self._census = Census()
        self._cpu: defaultdict[str, deque[tuple[float, float]]] = defaultdict(deque)
        """For each launch: when it was sampled, and the seconds that it had used by then."""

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
        if not (launch and launch.listening):
            return None
        limits = self._guardrails.of(self._guardrails.ledger[task_id])
        if launch.capped and launch.capped.max_cpu:
            limits.max_cpu = None
        return limits if limits.max_memory or limits.max_cpu else None

    async def _watch(self) -> None:
        self._census, launches = Census(), self._guardrails.agents.launches
        cpu_due = 0.0
        while watched := {
            launch.id: (task_id, limits)
            for task_id, launch in launches.items()
            if (limits := self._limits(task_id))
        }:
            if with_cpu := (now := time.monotonic()) >= cpu_due:
                cpu_due = now + self._window / _SAMPLES_OF_CPU
            for launch_id, reason in await asyncio.to_thread(self._sample, watched, with_cpu):
                task_id = watched[launch_id][0]
                try:
                    if self._limits(task_id) and launches[task_id].id == launch_id:
                        self._guardrails.trip(task_id, reason)
                except (Refusal, OSError) as error:
                    log.warning("Task %s is over a limit, which waits: %s", task_id, error)
            await asyncio.sleep(SAMPLE_SECONDS)

    def _sample(
        self, watched: dict[str, tuple[str, Limits]], with_cpu: bool
    ) -> list[tuple[str, str]]:
        for launch_id in self._cpu.keys() - watched.keys():
            del self._cpu[launch_id]
        over = []
        for launch_id, use in self._census.count(watched).items():
            task_id, limits = watched[launch_id]
            if limits.max_memory and (used := use.memory_over(limits.max_memory * 1e6)):
                what = f"memory limit of {limits.max_memory:g} MB, using {used / 1e6:.0f} MB"
                over.append((launch_id, reached(what, "max-memory", task_id)))
            elif (
                with_cpu and limits.max_cpu and (c := self._cores(launch_id, use)) > limits.max_cpu
            ):
                what = (
                    f"CPU limit of {limits.max_cpu:g} cores, using {c:.1f} for {self._window:g} s"
                )
                over.append((launch_id, reached(what, "max-cpu", task_id)))
        return over

    def _cores(self, launch_id: str, use: Use) -> float:
        """The average over the window. Nothing until the launch is that old."""
        samples, now, used = self._cpu[launch_id], time.monotonic(), use.cpu_seconds()
        samples.append((now, used))
        while len(samples) > 1 and now - samples[1][0] >= self._window:
            samples.popleft()
        then, used_then = samples[0]
        return (used - used_then) / (now - then) if now - then >= self._window else 0
