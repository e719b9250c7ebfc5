"""A backup is one file with the data folder's records and all unmerged work."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation


class Backup(Struct):
    path: str
    bytes: int
    tasks: int
    worktrees: Annotated[int, about("How many worktrees' files it holds.")]
    lacking: Annotated[list[str], about("What could not be saved, and why.")]


@operation("backup.create", "POST /backups", command=False)
class CreateBackup(Operation[Backup]):
    """Write a backup on the server's computer. Agents go on meanwhile."""

    path: Annotated[
        str | None, about("A new file or a folder; by default backups/.", reads="path")
    ] = None
