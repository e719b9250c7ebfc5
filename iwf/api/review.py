"""Operations that read a task's changes."""

from typing import Annotated, Literal

from msgspec import Struct

from .operation import Operation, about, operation
from .task import TaskId

ObjectId = Annotated[str, about("A git object id.", pattern="^[0-9a-f]{40,64}$")]


class ChangedFile(Struct):
    path: str
    status: Literal["added", "deleted", "modified", "renamed"]
    old_path: str | None
    old_blob: str | None
    new_blob: str | None
    old_mode: str
    new_mode: str
    added: int
    removed: int
    binary: bool


class Diff(Struct):
    """A task's changes: what `tree` holds that `fork_commit` does not."""

    id: str
    fork_commit: str
    tree: str
    files: list[ChangedFile]
    patch: str | None = None


@operation("task.diff", "GET /tasks/{id}/diff", for_agents=True)
class ReadDiff(Operation[Diff]):
    """Show a task's changes, uncommitted ones included."""

    id: TaskId
    stat: Annotated[bool, about("List the files, without the patch.")] = False


class Line(Struct, array_like=True):
    """`spans` are pairs of a Pygments class and text."""

    kind: Literal["hunk", "same", "added", "removed", "note"]
    old: int | None
    new: int | None
    spans: list[tuple[str, str]]


class Hunks(Struct):
    lines: list[Line]
    total: int


@operation("task.hunks", "GET /tasks/{id}/hunks", command=False)
class ReadHunks(Operation[Hunks]):
    """Read the coloured lines of one file of a diff, by that file's blobs."""

    id: TaskId
    path: Annotated[str, about("Chooses the language.")]
    old_blob: ObjectId | None = None
    new_blob: ObjectId | None = None
    start: Annotated[int, about("The first line of the diff to return.", ge=0)] = 0
    limit: Annotated[int, about("At most this many lines.", ge=1, le=10_000)] = 1000
