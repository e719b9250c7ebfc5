"""This machine as a host."""

import re
import shlex
import shutil
import sys
import unicodedata
from itertools import count
from pathlib import Path

from ..api.task import Task
from ..git.repository import Repository
from ..git.worktree import Worktree
from ..settings import Settings
from .process import Process
from .watch import FileWatcher


def slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", plain))[:32].strip("-")


class Host:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._watcher = FileWatcher()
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
        return prefix + name, folder

    def worktree(self, repository: Repository, task: Task) -> Worktree:
        assert task.worktree
        return Worktree(repository, task.worktree)

    def process(self, launch_id: str) -> Process:
        home = self._settings.home
        return Process(home / "launches" / launch_id, self._watcher, home / "bin")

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
