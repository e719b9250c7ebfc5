"""Sampling what launches use of CPU and memory, since no event reports it."""

import asyncio
import time
from collections import defaultdict, deque

from ..api.agent_choice import Limits
from ..host.census import Census, Use
from ..settings import Settings
from .effective import reached

SAMPLE_SECONDS = 1.0
CPU_WINDOW_SECONDS = 30
"""A build may take every core for a moment."""
_SAMPLES_OF_CPU = 5

Watched = dict[str, tuple[str, Limits]]
"""For each launch, its task and its limits."""


class Meter:
    def __init__(self, settings: Settings) -> None:
        self._window = settings.seconds("CPU_WINDOW_SECONDS", CPU_WINDOW_SECONDS)
        self._census = Census()
        self._cpu_due = 0.0
        self._cpu: defaultdict[str, deque[tuple[float, float]]] = defaultdict(deque)
        """For each launch: when it was sampled, and the seconds that it had used by then."""

    async def over(self, watched: Watched) -> list[tuple[str, str]]:
        """The launches that are over a limit, and what to say of each."""
        if with_cpu := (now := time.monotonic()) >= self._cpu_due:
            self._cpu_due = now + self._window / _SAMPLES_OF_CPU
        return await asyncio.to_thread(self._sample, watched, with_cpu)

    def _sample(self, watched: Watched, with_cpu: bool) -> list[tuple[str, str]]:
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
