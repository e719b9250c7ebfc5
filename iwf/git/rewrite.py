"""Putting a worktree's files and branch back to something else, without losing what was there."""

import os
from collections.abc import Iterable, Sequence

from ..errors import Refusal
from . import command as git
from .worktree import Worktree, name_files


async def refuse_over_ignored(worktree: Worktree, snapshot: str, tree: str) -> None:
    """No snapshot holds ignored files, so `tree` must not be checked out over one."""
    added = await _only_in(worktree, tree, snapshot)
    known = await _only_in(worktree, snapshot, tree)
    known_folders = folders_of(known)
    root = worktree.path
    blocking = [name for name in added - known_folders if os.path.lexists(root / name)]
    for name in folders_of(added) - known:
        if (root / name).is_symlink() or (root / name).is_file():
            blocking.append(name)
    if replaced := added & known_folders:
        ignored = ("--literal-pathspecs", "ls-files", "-oiz", "--exclude-standard", "--directory")
        blocking += (await git.run(root, *ignored, "--", *replaced)).names
    if blocking:
        raise Refusal(
            f"That would overwrite ignored files in {root}: {name_files(sorted(blocking))}.",
            "Move them out of the way, then try again.",
        )


async def set_files(worktree: Worktree, branch: str, heads: list[str], tree: str) -> None:
    """Make the worktree hold `tree`, on `heads` as `Worktree.heads` gives them. Safe to repeat.

    Snapshot first. Ignored files stay, and the index then agrees with the files.
    """
    await worktree.stage({})
    await git.run(worktree.path, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
    await set_heads(worktree, branch, heads)


async def set_heads(worktree: Worktree, branch: str, heads: Sequence[str]) -> None:
    """Put the worktree on `branch` at `heads`, and leave its files and its index as they are."""
    for half_done in ("merge", "rebase", "cherry-pick"):
        await git.attempt(worktree.path, half_done, "--quit")
    # Not through HEAD: the agent may have switched to a branch of the user's.
    await git.run(worktree.path, "update-ref", "-m", "iwf", f"refs/heads/{branch}", heads[0])
    await git.run(worktree.path, "symbolic-ref", "HEAD", f"refs/heads/{branch}")
    if heads[1:]:
        marker = (await git.run(worktree.path, "rev-parse", "--git-path", "MERGE_HEAD")).text
        (worktree.path / marker).write_text("".join(f"{head}\n" for head in heads[1:]))


async def put_back_ignored(worktree: Worktree, snapshot: str, tree: str) -> None:
    """After `set_files`, return the files of `snapshot` that `tree` lacks only by ignoring them."""
    if gone := await _only_in(worktree, snapshot, tree):
        names = os.fsencode("".join(f"./{name}\0" for name in gone))
        ask = ("check-ignore", "-z", "--stdin", "--no-index")
        if ignored := (await git.attempt(worktree.path, *ask, stdin=names)).stdout:
            restore = ("restore", f"--source={snapshot}", "--pathspec-from-file=-")
            args = ("--literal-pathspecs", *restore, "--pathspec-file-nul")
            await git.run(worktree.path, *args, stdin=ignored)


async def _only_in(worktree: Worktree, this: str, other: str) -> set[str]:
    args = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", other, this)
    return set((await git.run(worktree.path, *args)).paths)


def folders_of(paths: Iterable[str]) -> set[str]:
    return {path[:at] for path in paths for at, letter in enumerate(path) if letter == "/"}
