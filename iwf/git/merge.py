"""Merging in iwf's own worktree, and only then moving the base, by fast-forward."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import Refusal
from . import command as git
from . import room
from .repository import Repository
from .worktree import IWF_AUTHOR, Worktree, name_files


class Conflict(Refusal):
    def __init__(self, base: str, files: list[str]) -> None:
        super().__init__(
            f"It conflicts with {base} in {name_files(files)}.",
            "Resume the task to have its agent resolve that.",
        )


async def merge(bench: Worktree, base: str, commit: str, message: str) -> str:
    """Make a merge commit on top of the bench's HEAD, with the repository's hooks and signing."""
    (old,) = await bench.heads()
    options = ("--no-ff", "--no-squash", "--commit", "--no-edit", "--no-log")
    merged = await bench.merge(*options, "--cleanup=whitespace", "-m", message, commit)
    await _refuse_if_failed(bench, base, merged)
    return await _first_after(bench, old)


async def squash(
    bench: Worktree, base: str, commit: str, message: str, landed: Sequence[str] = ()
) -> str | None:
    """The same as one plain commit, or None if it would be empty.

    `landed` are commits whose work the base has, although its history does not show that.
    """
    (old,) = await bench.heads()
    if landed:
        parents = [word for parent in (old, *landed) for word in ("-p", parent)]
        link = ("commit-tree", "--no-gpg-sign", *parents, "-m", "iwf link", f"{old}^{{tree}}")
        linked = (await git.run(bench.path, *link, env=IWF_AUTHOR)).text
        await git.run(bench.path, "reset", "-q", "--soft", linked)
    await _refuse_if_failed(bench, base, await bench.merge("--ff", "--squash", commit))
    await git.run(bench.path, "reset", "-q", "--soft", old)
    return await _commit_exactly(bench, old, message)


async def revert(bench: Worktree, base: str, commit: str, message: str) -> str | None:
    """Make a commit that undoes `commit`, or None if nothing is left of it."""
    (old,) = await bench.heads()
    args = ("revert", "--no-rerere-autoupdate", "--no-commit", "--mainline=1", commit)
    undone = await git.attempt(bench.path, *args)
    if files := await bench.unmerged():
        raise Refusal(
            f"{base} has changed {name_files(files)} since, so this cannot simply be undone.",
            f"Revert the later merges first, or add a task to revert commit {commit[:10]}.",
        )
    await _refuse_if_failed(bench, base, undone)
    return await _commit_exactly(bench, old, message)


async def _commit_exactly(bench: Worktree, old: str, message: str) -> str | None:
    tree = (await git.run(bench.path, "write-tree")).text
    if tree == await bench.repository.tree_of(old):
        return None
    await bench.commit_staged(message)
    new = await _first_after(bench, old)
    if await bench.repository.tree_of(new) != tree:
        raise Refusal(
            "A hook changed the files of the commit, and nobody has reviewed that.",
            "Let the hook make its changes in the task, then try again.",
        )
    return new


async def _first_after(bench: Worktree, old: str) -> str:
    """A hook may have added commits of its own, which nobody has reviewed."""
    return (await git.run(bench.path, "rev-list", "--first-parent", f"{old}..")).text.split()[-1]


async def _refuse_if_failed(bench: Worktree, base: str, reply: git.Reply) -> None:
    if reply.ok:
        return
    if files := await bench.unmerged():
        raise Conflict(base, files)
    raise Refusal(f"git refused the merge:\n{reply.complaint}", "Mend that, then merge again.")


async def merge_that_brought(repository: Repository, commit: str, tip: str) -> str | None:
    args = ("rev-list", "--first-parent", "--merges", "--parents", f"{commit}..{tip}")
    merges = map(str.split, (await git.run(repository.path, *args)).text.splitlines())
    return next((found for found, _, *others in merges if commit in others), None)


async def clean_checkout(repository: Repository, base: str) -> Path | None:
    """Where the base is checked out, if anywhere. Refuses if the user has edits there."""
    checkout = await repository.checkout_of(base)
    if checkout and (edits := await _edits_in(checkout)):
        raise Refusal(
            f"{base} has uncommitted changes in {checkout}: {name_files(edits)}.",
            "Commit or stash them, then merge again.",
        )
    return checkout


async def advance(repository: Repository, base: str, old: str, new: str) -> bool:
    """Move the base from `old` to `new`. False if it is no longer at `old`."""
    checkout = await clean_checkout(repository, base)
    if await repository.tip(base) != old:
        return False
    if checkout:
        if hindrance := await room.obstacle(checkout, old, new):
            raise _unmoved(base, checkout, hindrance)
        careful = ("--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash")
        moved = await git.attempt(checkout, "merge", "-q", *careful, new)
    else:
        # Unlike update-ref, fetch refuses a branch that is being rebased or bisected.
        local = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
        moved = await git.attempt(repository.path, "fetch", *local, ".", f"{new}:refs/heads/{base}")
    if await repository.contains(f"refs/heads/{base}", new):
        return True
    if await repository.tip(base) == old:
        edits = await _edits_in(checkout) if checkout else []
        raise _unmoved(base, checkout or repository.path, moved.complaint, edits)
    return False


def _unmoved(base: str, folder: Path, why: str, edits: Sequence[str] = ()) -> Refusal:
    state = "Nothing there was changed."
    if edits:
        state = f"Unless you have just edited {name_files([*edits])}, git has stopped half way."
    remedy = f"{state} Clear the way, then merge again."
    return Refusal(f"{base} could not be moved in {folder}:\n{why}", remedy)


async def _edits_in(checkout: Path) -> list[str]:
    args = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
    return [edit[3:] for edit in (await git.run(checkout, *args, "--ignore-submodules=all")).names]
