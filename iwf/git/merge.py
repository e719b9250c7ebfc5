"""Merging in iwf's own worktree, and only then moving the base, by fast-forward."""

from pathlib import Path

from ..errors import Refusal
from . import command as git
from .repository import Repository
from .worktree import Worktree, name_files

_ATTEMPTS = 5


class Conflict(Refusal):
    def __init__(self, base: str, files: list[str]) -> None:
        super().__init__(
            f"It conflicts with {base} in {name_files(files)}.",
            "Resume the task to have its agent resolve that.",
        )


async def land(bench: Worktree, base: str, commit: str, message: str) -> str | None:
    """Merge `commit` into `base`, using `bench` as the place to do it. Safe to repeat.

    Returns the merge commit, or None if the base had all of it without one.
    """
    repository = bench.repository
    for _ in range(_ATTEMPTS):
        old = await repository.tip(base)
        if await repository.contains(old, commit):
            return await _merge_that_brought(repository, commit, old)
        await _clean_checkout(repository, base)
        new = await _merge(bench, base, old, commit, message)
        if await _advance(repository, base, old, new):
            return new
    raise Refusal(f"{base} kept moving while the merge was made.", "Merge again.")


async def _merge_that_brought(repository: Repository, commit: str, tip: str) -> str | None:
    args = ("rev-list", "--first-parent", "--merges", "--parents", f"{commit}..{tip}")
    merges = map(str.split, (await git.run(repository.path, *args)).text.splitlines())
    return next((merge for merge, _, *others in merges if commit in others), None)


async def _clean_checkout(repository: Repository, base: str) -> Path | None:
    """Where the base is checked out, if anywhere. Refuses if the user has edits there."""
    checkout = await repository.checkout_of(base)
    if checkout:
        args = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
        if edits := (await git.run(checkout, *args, "--ignore-submodules=dirty")).names:
            raise Refusal(
                f"{base} has uncommitted changes in {checkout}: "
                f"{name_files([edit[3:] for edit in edits])}.",
                "Commit or stash them, then merge again.",
            )
    return checkout


async def _merge(bench: Worktree, base: str, old: str, commit: str, message: str) -> str:
    if not (bench.exists and (await git.attempt(bench.path, "reset", "-q", "--hard", old)).ok):
        await bench.remove()
        await bench.create(old)
    await git.run(bench.path, "clean", "-qffd")
    options = ("--no-ff", "--no-edit", "--no-log", "--no-stat", "--cleanup=whitespace")
    merged = await git.attempt(bench.path, "merge", *options, "-m", message, commit)
    if merged.ok:
        return (await bench.heads())[0]
    if files := await bench.unmerged():
        raise Conflict(base, files)
    raise Refusal(f"git refused the merge:\n{merged.complaint}", "Mend that, then merge again.")


async def _advance(repository: Repository, base: str, old: str, new: str) -> bool:
    """Move the base from `old` to `new`. False if it is no longer at `old`."""
    checkout = await _clean_checkout(repository, base)
    if await repository.tip(base) != old:
        return False
    if checkout:
        careful = ("--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash")
        moved = await git.attempt(checkout, "merge", "-q", *careful, new)
    else:
        # Unlike update-ref, fetch refuses a branch that is being rebased or bisected.
        local = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
        moved = await git.attempt(repository.path, "fetch", *local, ".", f"{new}:refs/heads/{base}")
    if not moved.ok and await repository.tip(base) == old:
        raise Refusal(
            f"{base} could not be moved in {checkout or repository.path}:\n{moved.complaint}",
            "Nothing there was changed. Clear the way, then merge again.",
        )
    return moved.ok
