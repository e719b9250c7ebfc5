"""Three-way merges that touch no files and no branch."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from . import command as git
from .repository import Repository
from .worktree import IWF_AUTHOR


class Merged(NamedTuple):
    tree: str
    """With markers where it clashes."""
    clashes: list[str]


async def merge_trees(repository: Repository, pairs: Sequence[tuple[str, str]]) -> list[Merged]:
    """Merge each pair of commits, all in one process."""
    if not pairs:
        return []
    options = ("--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories")
    lines = "".join(f"{ours} {theirs}\n" for ours, theirs in pairs).encode()
    fields = iter((await git.run(repository.path, "merge-tree", *options, stdin=lines)).names)
    records = ([*takewhile(bool, fields)] for _ in pairs)
    # Some clashes, such as a folder that was split in two, are in no one file.
    return [
        Merged(tree, files if files or clean == "1" else ["(a renamed folder)"])
        for clean, tree, *files in records
    ]


async def commit_tree(
    repository: Repository,
    tree: str,
    *parents: str,
    message: bytes = b"iwf trial",
    author: Mapping[str, str] | None = None,
) -> str:
    """With `author`, it is meant for a branch: the user commits it, and signs as configured."""
    signs = ("config", "--type=bool", "commit.gpgSign")
    signed = author is not None and (await git.attempt(repository.path, *signs)).text == "true"
    args = [word for parent in parents for word in ("-p", parent)]
    args += ["--gpg-sign" if signed else "--no-gpg-sign", tree]
    env = IWF_AUTHOR if author is None else author
    return (await git.run(repository.path, "commit-tree", *args, env=env, stdin=message)).text
