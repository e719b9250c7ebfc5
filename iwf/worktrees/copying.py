"""Copying files that git does not track, such as local settings, into a worktree."""

import asyncio
import filecmp
import os
import shutil
from pathlib import Path, PurePosixPath

from ..errors import invalid
from ..git import command as git
from ..git.worktree import Worktree


def checked_globs(globs: list[str]) -> list[str]:
    kept = [glob.strip() for glob in globs if glob.strip()]
    for glob in kept:
        path = PurePosixPath(glob)
        if path.is_absolute() or {"..", ".git", "~"} & set(path.parts) or "\0" in glob:
            raise invalid(
                f"{glob!r} is not among the repository's files.",
                "Give a glob from its top folder, such as .env or config/*.local.json.",
            )
    return kept


async def copyable(worktree: Worktree, globs: list[str]) -> set[str]:
    """The main checkout's untracked files that match, unless the worktree tracks them."""
    if not globs:
        return set()
    patterns = ("--", *(f":(glob){glob}" for glob in globs))
    source = worktree.repository.path
    untracked, tracked = await asyncio.gather(
        git.attempt(source, "ls-files", "-z", "--others", *patterns),  # a bare one has none
        git.run(worktree.path, "ls-files", "-z", *patterns),
    )
    return {name for name in untracked.paths if name[-1] != "/"} - set(tracked.paths)


async def copy_in(worktree: Worktree, globs: list[str]) -> list[str]:
    """Returns the files that were not the same."""
    source, names = worktree.repository.path, await copyable(worktree, globs)
    return await asyncio.to_thread(
        lambda: [name for name in sorted(names) if _copy(source, worktree.path, name, names)]
    )


def _copy(source: Path, root: Path, name: str, others: set[str]) -> bool:
    origin, target = source / name, root / name
    # A link on the way could lead back into the user's checkout.
    if not origin.exists() or not target.parent.resolve().is_relative_to(root.resolve()):
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    real = origin.resolve()
    if origin.is_symlink() and (real.is_dir() or os.path.relpath(real, source) in others):
        if is_new := not os.path.lexists(target):
            target.symlink_to(origin.readlink() if real.is_relative_to(source) else real)
        return is_new
    if target.is_file() and filecmp.cmp(origin, target):
        return False
    target.unlink(missing_ok=True)
    shutil.copy2(origin, target)
    return True
