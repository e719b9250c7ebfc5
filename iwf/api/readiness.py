"""Operations on what a workspace's worktrees need, and on the disk that they take."""

from typing import Annotated, Literal

from msgspec import Struct

from .operation import Operation, about, operation
from .workspace import Here


class Suggestion(Struct):
    """Options for `workspace.add`. Nothing runs until they are given there."""

    path: str
    setup: str
    check: str
    copy: list[str]


@operation("workspace.suggest", "GET /suggestions")
class SuggestCommands(Operation[Suggestion]):
    """Propose a set-up, a check and files to copy, from the project's own files."""

    workspace: Here = None


class DiskUse(Struct):
    workspace: str
    kind: Annotated[
        Literal["task", "spare", "merge", "leftover", "rescued"],
        about("Leftover: of a closed task. Rescued: repositories that were inside a worktree."),
    ]
    task: str | None
    title: str
    path: str
    bytes: int
    reclaimable: bool


@operation("workspace.disk", "GET /disk", progress="Measuring")
class MeasureDisk(Operation[list[DiskUse]]):
    """Show the disk use of each worktree, largest first."""

    workspace: Annotated[str | None, about("Only this workspace's.", reads="workspace")] = None


@operation("workspace.reclaim", "POST /disk/reclaim", progress="Removing")
class ReclaimDisk(Operation[list[DiskUse]]):
    """Remove the worktrees that hold no work, and list them. They come back when needed."""

    workspace: Annotated[str | None, about("Only this workspace's.", reads="workspace")] = None
    in_review: Annotated[
        bool, about("Also those of tasks in review, whose ignored files are then lost.")
    ] = False
