"""Running a workspace's shell lines: its set-up and its checks."""

import asyncio
import re
import secrets
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..api.task import Task
from ..api.workspace import Workspace
from ..engine.service import Service
from ..git.worktree import Worktree
from ..host.process import Process
from ..host.shell import run_to_end, shell_command
from ..text import ESCAPE_SEQUENCE

_SHOWN_CHARACTERS = 100_000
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
        folders = (self.engine.settings.home / "launches").glob("line_*")
        self._leftovers = asyncio.gather(*(self._end(self._process(f.name)) for f in folders))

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
        argv, began = shell_command(line), time.monotonic()
        if task := next(iter(job.tasks), job.like):
            argv = self.engine.host_of(task).sandboxed(task, argv, folder)
        lines = _Lines(on_lines or (lambda _: None))
        # Under a name by which the next server finds it, should this one be killed.
        process = self._process(f"line_{secrets.token_hex(8)}")
        env = {"IWF_REPOSITORY": job.workspace.path}
        running = asyncio.create_task(
            run_to_end(process, argv, folder, env, minutes * 60, lines.add)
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

    def _process(self, name: str) -> Process:
        return self.engine.local_host.process(name)

    async def _end(self, process: Process) -> None:
        await process.stop()
        shutil.rmtree(process.folder, ignore_errors=True)


class _Lines:
    """Passes on the beginning of an output, in whole lines."""

    def __init__(self, receiver: Callable[[list[str]], None]) -> None:
        self._receiver, self._rest, self._room = receiver, "", _SHOWN_CHARACTERS

    def add(self, text: str) -> None:
        if self._room > 0:
            *lines, self._rest = (self._rest + text[: self._room]).split("\n")
            self._room -= len(text)
            self._receiver([_COLOURS.sub("", line) for line in lines])

    def end(self) -> None:
        cut = "[The rest is left out.]" if self._room < 0 else ""
        self._receiver([line for line in (_COLOURS.sub("", self._rest), cut) if line])
