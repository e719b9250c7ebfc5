"""This machine as a host."""

import asyncio
import re
import secrets
import shlex
import shutil
import sys
import unicodedata
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ..api.task import Task
from ..git import command as git
from ..git.repository import Repository
from ..git.worktree import Worktree
from ..lifecycle.transitions import Effect
from ..settings import Settings
from .cgroups import Cgroups
from .process import Process
from .sandbox import Sandbox, confined
from .sandbox_git import OWN_BRANCH_SUFFIX
from .shell import Ran, clear, run_to_end, shell_command
from .watch import FileWatcher


def slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", plain))[:32].strip("-")


class Host:
    def __init__(self, settings: Settings, beside: "Host | None" = None) -> None:
        """`beside` is a host that already looks after this machine."""
        self._settings = settings
        self._watcher: FileWatcher = beside._watcher if beside else FileWatcher()
        self.cgroups: Cgroups = beside.cgroups if beside else Cgroups(settings)
        if not beside:
            self._write_shim()

    async def free_names(self, repository: Repository, task: Task) -> tuple[str, Path]:
        """A branch and a folder for a task that nobody has used."""
        stem = f"{slug(task.title) or 'task'}-{task.id}"
        # A branch called iwf leaves no room for branches below iwf/.
        prefix = "iwf-" if await repository.find_branch("iwf") else "iwf/"
        for number in count(1):
            name = stem if number == 1 else f"{stem}-{number}"
            folder = self._settings.worktrees / task.workspace / name
            taken = folder.exists() or folder.is_symlink()
            if not taken and not await repository.find_branch(prefix + name):
                break
        return prefix + name + (OWN_BRANCH_SUFFIX if task.sandbox else ""), folder

    def worktree(self, repository: Repository, task: Task) -> Worktree:
        assert task.worktree
        return Worktree(repository, task.worktree)

    async def catch_up(self, task: Task, before: Effect | None) -> None:
        """Bring the task's worktree and the files that its agent works on in line.

        Called before each effect, and with None once the worktree is prepared.
        """

    def process(self, launch_id: str) -> Process:
        home = self._settings.home
        return Process(home / "launches" / launch_id, self._watcher, home / "bin")

    async def run_line(
        self,
        task: Task | None,
        line: str,
        folder: str,
        env: Mapping[str, str],
        seconds: float,
        on_output: Callable[[str], None],
    ) -> Ran:
        """Run a set-up or a check, in the task's sandbox if it has one."""
        argv = self.sandboxed(task, shell_command(line), folder) if task else shell_command(line)
        # Under a name by which the next server finds it, should this one be killed.
        process = self.process(f"line_{secrets.token_hex(8)}")
        return await run_to_end(process, argv, folder, env, seconds, on_output)

    def end_leftover_lines(self) -> Awaitable[object]:
        folders = (self._settings.home / "launches").glob("line_*")
        return asyncio.gather(*(clear(self.process(folder.name)) for folder in folders))

    def sandboxed(
        self, task: Task, argv: Sequence[str], folder: Path | str | None = None
    ) -> list[str]:
        """`argv` in the task's sandbox, if it has one. `folder` stands in for its worktree."""
        return [*(self._sandbox(task, folder).prefix() if task.sandbox else ()), *argv]

    def agent_sandbox(
        self, task: Task, own: Sequence[Path], readable: Sequence[Path], program: str
    ) -> list[str]:
        """What goes before the agent's command. `own` are the paths that its CLI writes to."""
        if not task.sandbox:
            return []
        for path in (*own, *readable):
            if not path.exists():
                (path.parent if path.suffix == ".json" else path).mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.write_text("{}")
        return self._sandbox(task).for_agent(own, [*readable, Path(program)])

    async def protect_history(self, repository: Repository) -> None:
        """Pack the loose objects. A sandbox has to write among those, but cannot touch a pack."""
        async with repository.worktree_lock:
            await git.run(repository.path, "maintenance", "run", "--quiet", "--task=loose-objects")

    def confine(self, task: Task) -> None:
        """From now on, git and its hooks run sandboxed in the task's worktree."""
        confined[Path(task.worktree or "")] = self._sandbox(task)

    @contextmanager
    def confining(self, task: Task, folder: Path) -> Iterator[None]:
        """Meanwhile, git and its hooks run in the task's sandbox in another worktree too."""
        if task.sandbox:
            confined[folder] = self._sandbox(task, folder)
        try:
            yield
        finally:
            confined.pop(folder, None)

    def _sandbox(self, task: Task, folder: Path | str | None = None) -> Sandbox:
        own = Path(task.worktree or "")
        worktree = own if not folder or Path(folder).is_relative_to(own) else Path(folder)
        return Sandbox(self._settings, worktree, task.branch if worktree == own else None)

    def forget(self, task: Task) -> None:
        """Delete the raw output of a deleted task's processes."""
        if task.start_commit:
            for folder in (self._settings.home / "launches").glob(f"{task.id}-*"):
                shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        self._watcher.close()

    def _write_shim(self) -> None:
        """Agents get `iwf` on their PATH without getting iwf's Python."""
        shim = self._settings.home / "bin" / "iwf"
        script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m iwf "$@"\n'
        if not shim.exists() or shim.read_text() != script:
            shim.parent.mkdir(exist_ok=True)
            shim.write_text(script)
            shim.chmod(0o700)
