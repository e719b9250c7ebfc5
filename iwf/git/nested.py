"""Repositories inside a worktree: the project's submodules, and those that an agent made."""

import asyncio
import os
import re
import shutil
from pathlib import Path

from ..errors import Refusal
from . import command as git

_GITLINK = re.compile(rb"(?:^|\0)160000 (\w+) 0\t([^\0]+)")


async def _gitlinks(root: Path, env: dict[str, str] | None = None) -> dict[str, str]:
    index = (await git.run(root, "ls-files", "-z", "--stage", env=env)).stdout
    return {os.fsdecode(path): commit.decode() for commit, path in _GITLINK.findall(index)}


async def _declared(root: Path) -> set[str]:
    if not (root / ".gitmodules").is_file():
        return set()
    args = ("config", "-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    return {entry.partition("\n")[2] for entry in (await git.attempt(root, *args)).paths}


async def submodules(root: Path) -> dict[str, str]:
    """Each submodule's path, and the commit that the index wants there."""
    declared = await _declared(root)
    links = await _gitlinks(root) if declared else {}
    return {path: commit for path, commit in links.items() if path in declared}


def is_repository(folder: Path) -> bool:
    return (folder / ".git").exists() and not folder.is_symlink()


async def absent_submodules(root: Path) -> list[str]:
    return [path for path in await submodules(root) if not is_repository(root / path)]


async def check_out_submodules(root: Path, source: Path) -> None:
    """Fill in those that the user has, from the user's own copies: no network, no settings."""
    for path, commit in (await submodules(root)).items():
        here, theirs = root / path, source / path
        if not (is_repository(theirs) and here.is_dir()):
            continue
        fresh = not is_repository(here)
        if fresh:
            await git.run(root, "clone", "-q", "--no-checkout", "-o", "origin", theirs, here)
            if (url := await git.attempt(theirs, "config", "remote.origin.url")).ok:
                await git.run(here, "config", "remote.origin.url", url.text)
        if fresh or (await git.attempt(here, "rev-parse", "HEAD")).text != commit:
            if not (await git.attempt(here, "fetch", "-q", "--no-tags", theirs, commit)).ok:
                raise Refusal(
                    f"The submodule {theirs} does not have commit {commit[:10]}.",
                    "Fetch it there, then try again.",
                )
            await git.run(here, "checkout", "-q", *(["-f"] if fresh else []), "--detach", commit)
        await check_out_submodules(here, theirs)


async def keep_submodule_commits(root: Path, source: Path, ref: str) -> None:
    """Copy what was committed in submodules to the user's copies, where a merge will need it."""
    for path in await submodules(root):
        here, theirs = root / path, source / path
        if is_repository(here) and is_repository(theirs):
            quiet = ("-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
            await git.run(theirs, "fetch", *quiet, here, f"+HEAD:{ref}")
            await keep_submodule_commits(here, theirs, ref)


async def edited_submodules(root: Path, untracked: bool = False) -> list[str]:
    args = ("status", "--porcelain", f"--untracked-files={'normal' if untracked else 'no'}")
    return [
        path
        for path in await submodules(root)
        if is_repository(root / path) and (await git.run(root / path, *args)).stdout
    ]


async def open_up_strays(root: Path, env: dict[str, str]) -> bool:
    """Have `git add` take the files of repositories that are no submodules. True if it found any.

    Otherwise it would store a bare commit id, which nobody could review or check out.
    """
    untracked = await git.run(root, "ls-files", "-z", "--others", "--exclude-standard", env=env)
    found = {name[:-1] for name in untracked.paths if name.endswith("/")}
    found |= {path for path in await _gitlinks(root, env) if is_repository(root / path)}
    strays = found - await _declared(root) if found else found
    for path in strays:
        # Git enters a folder that has an entry in the index. The next add drops this one again.
        empty = (await git.run(root, "hash-object", "-w", "--stdin")).text
        seed = ("--add", "--replace", "--cacheinfo", "100644", empty, f"{path}/.iwf-seed")
        await git.run(root, "update-index", *seed, env=env)
    return bool(strays)


async def rescue(root: Path, git_folder: Path, tree: str, source: Path, shelter: Path) -> list[str]:
    """Copy out the repositories in `tree` whose history or edits exist nowhere else."""
    args = ("ls-tree", "-r", "-d", "-z", "--name-only", tree)
    folders = (await git.run(root, *args)).paths
    nested = await asyncio.to_thread(lambda: [f for f in folders if is_repository(root / f)])
    if not nested:
        return []
    safe = {path for path in await submodules(root) if is_repository(source / path)}
    safe -= set(await edited_submodules(root, untracked=True))
    for path in list(safe):
        elsewhere = ("rev-list", "-1", "--branches", "--not", "HEAD", "--remotes")
        if (await git.run(root / path, *elsewhere)).stdout:
            safe.remove(path)
    unsafe = [path for path in nested if path not in safe]
    copies = {root / path: shelter / path for path in unsafe}
    if unsafe and (git_folder / "modules").is_dir():
        copies[git_folder / "modules"] = shelter / ".git-modules"
    for origin, target in copies.items():
        if not target.exists():  # or it came along with the repository around it
            await asyncio.to_thread(_copy_tree, origin, target)
    return unsafe


def _copy_tree(origin: Path, target: Path) -> None:
    def special(folder: str, names: list[str]) -> list[str]:
        return [n for n in names if Path(folder, n).is_socket() or Path(folder, n).is_fifo()]

    shutil.copytree(origin, target, symlinks=True, ignore=special)
