"""Differences between trees and between blobs, whatever the user's diff settings."""

from collections.abc import Iterator
from typing import Literal

from ..api.review import ChangedFile
from . import command as git
from .repository import Repository

_STATUS: dict[str, Literal["added", "deleted", "renamed"]] = {
    "A": "added",
    "D": "deleted",
    "R": "renamed",
}


async def changed_files(repository: Repository, old: str, new: str) -> list[ChangedFile]:
    args = ("diff-tree", "-r", "-z", "-M", "--raw", "--numstat", "--ignore-submodules=none")
    return list(parse_changes((await git.run(repository.path, *args, old, new)).names))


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


async def patch(repository: Repository, old: str, new: str) -> str:
    args = ("-c", "core.quotePath=false", "diff-tree", "-r", "-p", "-M", old, new)
    return (await git.run(repository.path, *args)).stdout.decode(errors="replace")


async def blob(repository: Repository, blob_id: str | None) -> bytes:
    return (await git.run(repository.path, "cat-file", "blob", blob_id)).stdout if blob_id else b""


async def blob_patch(repository: Repository, old: str | None, new: str | None) -> bytes:
    """The unified diff of two blobs. None stands for an empty one."""
    if not (old and new):
        empty = (await git.run(repository.path, "hash-object", "-w", "--stdin")).text
        old, new = old or empty, new or empty
    plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--text", "-U3")
    return (await git.run(repository.path, "diff", *plain, old, new)).stdout
