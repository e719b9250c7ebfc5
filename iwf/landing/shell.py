"""Running a workspace's shell lines: its set-up and its checks."""

import asyncio
import re
import secrets
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..agents.lines import LineReader
from ..api.task import Task
from ..api.workspace import Workspace
from ..engine.service import Service
from ..git.worktree import Worktree
from ..host.process import Process

_KEPT_BYTES = 200_000
_COLOURS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\0")


class Abandoned(Exception):
    """Nobody wants the result any more."""


@dataclass
class Job:
    """Where a line runs, and for whom."""

    workspace: Workspace
    worktree: Worktree
    tasks: Sequence[Task] = ()
    wanted: Callable[[], bool] = lambda: True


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
        process, began = self._process(f"line_{secrets.token_hex(8)}"), time.monotonic()
        reader = LineReader(lambda offset, size: process.read("stdout", offset, size), 0)

        def heard(final: bool = False) -> None:
            if on_lines and reader.offset < _KEPT_BYTES and (lines := reader.take(final)):
                on_lines([_readable(line) for line in lines])
            if process.status is not None:
                self.engine.changes.notify()

        env = {"IWF_REPOSITORY": job.workspace.path}
        argv = ["/bin/sh", "-c", 'exec /bin/sh -c "$0" 2>&1', line]
        minutes = job.workspace.check_minutes
        try:
            process.spawn(argv, str(job.worktree.path), env, stdin=b"")
            process.follow(heard)
            await self.engine.changes.until(
                lambda: process.status is not None or not job.wanted(), minutes * 60
            )
            status = process.status
            heard(final=True)
            output = _readable(_end_of(process.folder / "stdout"))
        finally:
            process.unfollow()
            await self._end(process)
        if not job.wanted():
            raise Abandoned
        problem = f"exited with code {status}" if status else None
        if status is None:
            problem = f"was stopped at the limit of {minutes:g} minutes"
        return Outcome(problem, output, round(time.monotonic() - began, 2))

    def _process(self, name: str) -> Process:
        return self.engine.local_host.process(name)

    async def _end(self, process: Process) -> None:
        await process.stop()
        shutil.rmtree(process.folder, ignore_errors=True)


def _end_of(file: Path) -> bytes:
    with file.open("rb") as stream:
        cut = max(0, file.stat().st_size - _KEPT_BYTES)
        stream.seek(cut)
        return (b"[%d earlier bytes are left out]\n" % cut if cut else b"") + stream.read(
            _KEPT_BYTES
        )


def _readable(output: bytes) -> str:
    return _COLOURS.sub("", output.decode(errors="replace"))
