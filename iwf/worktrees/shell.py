"""Running a workspace's shell lines: its set-up and its checks."""

import asyncio
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..api.task import Task
from ..api.workspace import Workspace
from ..engine.service import Service
from ..git.worktree import Worktree
from ..host.shell import SHOWN_CHARACTERS
from ..text import ESCAPE_SEQUENCE

_COLOURS = re.compile(rf"{ESCAPE_SEQUENCE.pattern}|\0")


class Abandoned(Exception):
    """Nobody wants the result any more."""


@dataclass
class Job:
    """Where a line runs, and for whom."""

    workspace: Workspace
    worktree: Worktree
    tasks: Sequence[Task] = ()
    wanted: Callable[[], bool] = lambda: True
    like: Task | None = None
    """For a job without tasks: it runs in the sandbox if this task would."""


class Outcome(NamedTuple):
    problem: str | None
    """How it went wrong, such as `exited with code 1`."""
    output: str
    seconds: float


def tail(output: str, lines: int = 20, characters: int = 2000) -> str:
    return "\n".join(output[-characters:].strip().splitlines()[-lines:])


class Shell(Service):
    def open(self) -> None:
        self._leftovers = self.engine.local_host.end_leftover_lines()

    async def quiet(self) -> None:
        """Returns once the lines that a killed server left running are gone."""
        await asyncio.shield(self._leftovers)

    def for_task(self, workspace: Workspace, worktree: Worktree, task: Task) -> Job:
        """A job that is wanted until the task leaves its present state."""
        return Job(
            workspace, worktree, [task], lambda: self.ledger[task.id].changed_at == task.changed_at
        )

    async def run(
        self, job: Job, line: str, on_lines: Callable[[list[str]], None] | None = None
    ) -> Outcome:
        folder, minutes = str(job.worktree.path), job.workspace.check_minutes
        task, began = next(iter(job.tasks), job.like), time.monotonic()
        host = self.engine.host_of(task) if task else self.engine.local_host
        lines = _Lines(on_lines or (lambda _: None))
        env = {"IWF_REPOSITORY": job.workspace.path}
        running = asyncio.create_task(
            host.run_line(task, line, folder, env, minutes * 60, lines.add)
        )
        running.add_done_callback(lambda _: self.engine.changes.notify())
        try:
            await self.engine.changes.until(lambda: running.done() or not job.wanted())
        finally:
            running.cancel()
            await asyncio.wait([running])
        lines.end()
        if running.cancelled() or not job.wanted():
            raise Abandoned
        status, output = running.result()
        problem = f"exited with code {status}" if status else None
        if status is None:
            problem = f"was stopped at the limit of {minutes:g} minutes"
        return Outcome(problem, _COLOURS.sub("", output), round(time.monotonic() - began, 2))


class _Lines:
    """Passes on the beginning of an output, in whole lines."""

    def __init__(self, receiver: Callable[[list[str]], None]) -> None:
        self._receiver, self._rest, self._room = receiver, "", SHOWN_CHARACTERS

    def add(self, text: str) -> None:
        if self._room > 0:
            *lines, self._rest = (self._rest + text[: self._room]).split("\n")
            self._room -= len(text)
            self._receiver([_COLOURS.sub("", line) for line in lines])

    def end(self) -> None:
        cut = "[The rest is left out.]" if self._room < 0 else ""
        self._receiver([line for line in (_COLOURS.sub("", self._rest), cut) if line])
