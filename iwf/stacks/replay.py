"""Moving a task's own commits and edits onto other work, without touching any file."""

import os
from typing import NamedTuple

from ..errors import Refusal
from ..git import command as git
from ..git.repository import Repository
from ..git.three_way import commit_tree, merge_trees
from ..git.worktree import name_files, snapshot_base


class Replayed(NamedTuple):
    head: str
    tree: str
    """The files, with what was uncommitted, and with markers where they clash."""
    clashes: list[str]


async def join(repository: Repository, commits: list[str]) -> str:
    joined, *others = await repository.independent(*commits)
    for other in others:
        (merged,) = await merge_trees(repository, [(joined, other)])
        if merged.clashes:
            raise Refusal(
                f"The work that it is stacked on clashes in {name_files(merged.clashes)}.",
                "Update or merge those tasks first, then finish this one again.",
            )
        message = f"Merge commit {other[:10]}\n".encode()
        joined = await commit_tree(
            repository, merged.tree, joined, other, message=message, author={}
        )
    return joined


async def replay(repository: Repository, snapshot: str, old: str, new: str) -> Replayed:
    """Take what `snapshot` has beyond `old` to `new`. Nothing of `old` comes along.

    A commit that would clash is folded into the next, so that no commit holds markers.
    """
    tip = await snapshot_base(repository, snapshot)
    order = ("--first-parent", "--no-merges", "--reverse")
    own = (await git.run(repository.path, "rev-list", *order, tip, f"^{old}")).text.split()
    # Git finds the base of a merge from parents, so stand-ins make it the one wanted.
    ours = await commit_tree(repository, f"{new}^{{tree}}", old)
    theirs = await commit_tree(repository, f"{snapshot}^{{tree}}", old)
    pairs = [(ours, commit) for commit in (*own, theirs)]
    *steps, whole = await merge_trees(repository, pairs)
    head, tree = new, await repository.tree_of(new)
    for commit, step in zip(own, steps, strict=True):
        if not step.clashes and step.tree != tree:
            head, tree = await _copy(repository, commit, step.tree, head), step.tree
    return Replayed(head, whole.tree, whole.clashes)


async def _copy(repository: Repository, commit: str, tree: str, parent: str) -> str:
    shown = ("-1", "--no-commit-header", "--date=raw", "--format=%an%n%ae%n%ad%n%B", commit)
    *who, message = (await git.run(repository.path, "rev-list", *shown)).stdout.split(b"\n", 3)
    names = (f"GIT_AUTHOR_{field}" for field in ("NAME", "EMAIL", "DATE"))
    author = dict(zip(names, map(os.fsdecode, who), strict=True))
    return await commit_tree(
        repository, tree, parent, message=message.rstrip() + b"\n", author=author
    )
