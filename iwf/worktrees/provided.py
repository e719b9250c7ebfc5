"""What a worktree had beside its commit when its set-up ended, and whether it still has that."""

import asyncio
import re
import subprocess
from pathlib import Path, PurePosixPath

import msgspec

from ..git import command as git
from ..git.worktree import Worktree
from ..writing import write_whole
from .copying import copyable

# Tools write these as they run, also among installed packages, and make them again if need be.
_CACHES = ("__pycache__", ".cache", ".vite", ".vite-temp", ".vitest", ".tmp")
_PACKAGES = re.compile(r"(^|/)(node_modules|\.?venv|vendor|\.yarn|\.husky|[^/]+\.egg-info)(/|$)")
_MOST = 1000


class Provided(msgspec.Struct):
    paths: list[str]
    builds: bool
    """Some are neither installed packages nor copies, and so may have been made from the source."""


def _file(worktree: Worktree) -> Path:
    return worktree.git_folder / "iwf-provided"


async def beside_commit(worktree: Worktree) -> list[str] | None:
    """The ignored and placed paths. None if there is also work that is not committed."""
    listing = ("status", "--porcelain", "-z", "--ignored=matching", "--untracked-files=normal")
    env = await worktree.placed.ignoring() | {"GIT_OPTIONAL_LOCKS": "1"}  # refreshes the index
    status, index = await asyncio.gather(
        git.run(worktree.path, *listing, env=env), git.run(worktree.path, "ls-files", "-z", "-v")
    )
    # Git does not look at a file that is marked assume-unchanged or skip-worktree.
    unseen = any(entry[0] != "H" for entry in index.paths)
    if unseen or any(not entry.startswith("!!") for entry in status.paths):
        return None
    return [entry[3:].rstrip("/") for entry in status.paths]


async def note(worktree: Worktree, copy: list[str]) -> None:
    """For a worktree that is set up, and that no agent has worked in since it was clean."""
    found, copies = await asyncio.gather(beside_commit(worktree), copyable(worktree, copy))
    paths = [path for path in found or () if PurePosixPath(path).name not in _CACHES]
    if found is not None and len(paths) <= _MOST and all(map(str.isprintable, paths)):
        builds = any(not (path in copies or _PACKAGES.search(path)) for path in paths)
        write_whole(_file(worktree), msgspec.json.encode(Provided(paths, builds)))


def forget(worktree: Worktree) -> None:
    _file(worktree).unlink(missing_ok=True)


async def untouched(worktree: Worktree) -> Provided | None:
    """What was noted, unless one of those paths is gone, or a file in them was written since."""
    if not (file := _file(worktree)).exists():
        return None
    provided = msgspec.json.decode(file.read_bytes(), type=Provided)
    if not provided.paths:
        return provided
    caches = [word for name in _CACHES for word in ("-o", "-name", name)][1:]
    newer = ("(", *caches, ")", "-prune", "-o", "!", "-type", "d", "-newer", str(file), "-print")
    argv = ["find", *(str(worktree.path / path) for path in provided.paths), *newer]
    done = await asyncio.to_thread(subprocess.run, argv, capture_output=True)
    return None if done.returncode or done.stdout else provided
