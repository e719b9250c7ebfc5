"""Differences between trees and between blobs, whatever the user's diff settings."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..api.review import ChangedFile
from ..errors import missing, too_large
from . import command as git
from .answers import remembered
from .repository import Repository

MAX_TEXT_BYTES = 20_000_000
"""Git calls a larger file binary without reading it."""

_LIMIT = ("-c", f"core.bigFileThreshold={MAX_TEXT_BYTES}")
_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_STATUS: dict[str, Literal["added", "deleted", "renamed"]] = {
    "A": "added",
    "D": "deleted",
    "R": "renamed",
}


@remembered
async def changed_files(repository: Repository, old: str, new: str) -> list[ChangedFile]:
    args = ("diff-tree", "-r", "-z", "-M", "--raw", "--numstat", "--ignore-submodules=none")
    return list(parse_changes((await git.run(repository.path, *_LIMIT, *args, old, new)).names))


def parse_changes(fields: list[str]) -> Iterator[ChangedFile]:
    """Git lists every file's raw record first, then the counts in the same order."""
    stream, records = iter(fields), []
    for field in stream:
        if field.startswith(":"):
            record = field[1:].split()
            records.append((record, [next(stream) for _ in range(1 + (record[4][0] == "R"))]))
            continue
        for (old_mode, new_mode, old_blob, new_blob, status), paths in records:
            added, removed, _ = field.split("\t", 2)
            renamed = len(paths) == 2
            yield ChangedFile(
                path=paths[-1],
                status=_STATUS.get(status[0], "modified"),
                old_path=paths[0] if renamed else None,
                old_blob=old_blob if int(old_mode) else None,
                new_blob=new_blob if int(new_mode) else None,
                old_mode=old_mode,
                new_mode=new_mode,
                added=0 if added == "-" else int(added),
                removed=0 if removed == "-" else int(removed),
                binary=added == "-",
            )
            for _ in range(3 if renamed else 1):
                field = next(stream, "")


async def patch(repository: Repository, old: str, new: str, paths: list[str] | None = None) -> str:
    args = ("-c", "core.quotePath=false", "--literal-pathspecs", "diff-tree", "-r", "-p", "-M")
    reply = await git.run(repository.path, *_LIMIT, *args, old, new, "--", *(paths or ()))
    return reply.stdout.decode(errors="replace")


async def blob(repository: Repository, name: str | None, limit: int = MAX_TEXT_BYTES) -> bytes:
    """A blob by its id or as TREE:PATH. None stands for an empty one."""
    if name is None:
        return b""
    size = await git.attempt(repository.path, "cat-file", "-s", name)
    if not size.ok:
        raise missing(f"The repository has no {name}.", "Read the diff again.")
    if int(size.text) > limit:
        raise too_large("This file", limit, "Open it from the worktree.")
    return (await git.run(repository.path, "cat-file", "blob", name)).stdout


class Change(NamedTuple):
    """Lines that were replaced by others, counted from 0. Either range may be empty."""

    old: range
    new: range


async def blob_changes(
    repository: Repository, old: str, new: str, ignore_whitespace: bool = False
) -> list[Change]:
    plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--text", "--histogram")
    bare = ("-U0", "--inter-hunk-context=0", *(["-w"] if ignore_whitespace else []))
    reply = await git.run(
        repository.path, "diff", *plain, *bare, old, new, env={"GIT_DIFF_OPTS": ""}
    )
    return [Change(_span(*at[:2]), _span(*at[2:])) for at in _HUNK.findall(reply.stdout)]


def _span(first: bytes, count: bytes) -> range:
    length = int(count or 1)
    start = int(first) - bool(length)  # an empty range is named after the line before it
    return range(start, start + length)
