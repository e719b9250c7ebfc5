"""Operations that read a task's changes, and that record what a reviewer makes of them."""

from typing import Annotated, Literal

from msgspec import Struct

from .operation import Operation, about, operation
from .task import Task, TaskId

ObjectId = Annotated[str, about("A git object id.", pattern="^[0-9a-f]{40,64}$")]
FilePath = Annotated[
    str, about("A file's path in the repository.", max_length=4096, pattern="^[^\\x00]+$")
]
LineNumber = Annotated[int, about("A line's number.", ge=1, le=2**31)]
Scope = Literal["all", "last-turn", "unseen"]
Side = Literal["old", "new"]


class ChangedFile(Struct, omit_defaults=True):
    path: str
    status: Literal["added", "deleted", "modified", "renamed"]
    old_path: str | None
    old_blob: str | None
    new_blob: str | None
    old_mode: str
    new_mode: str
    added: int
    removed: int
    binary: Annotated[bool, about("It is not text, or too large to compare.")]
    lock: Annotated[bool, about("It is a package manager's lock file.")] = False
    handoff: Annotated[bool, about("It is a team's handoff, which its spec's page shows.")] = False
    risk: Literal["high", "medium"] | None = None
    risk_reason: str | None = None


class Diff(Struct):
    """What `tree` holds that `fork_commit` does not. Risky files come first."""

    id: str
    fork_commit: Annotated[str, about("For a part of the changes, where that part starts.")]
    tree: str
    files: list[ChangedFile]
    patch: str | None = None
    edited: Annotated[bool, about("It was edited in review, and must be finished again.")] = False


@operation("task.diff", "GET /tasks/{id}/diff", for_agents=True)
class ReadDiff(Operation[Diff]):
    """Show a task's changes, uncommitted ones included."""

    id: TaskId
    stat: Annotated[bool, about("List the files, without the patch.")] = False
    scope: Annotated[Scope, about("All, the last turn's, or those since your last look.")] = "all"
    turn: Annotated[
        Annotated[int, about("", ge=1)] | None, about("Only this turn's changes, from 1.")
    ] = None


class Line(Struct, array_like=True):
    """`spans` are pairs of classes and text: Pygments' class, and `changed` for a changed word.

    A gap stands for `count` unchanged lines from `old` and `new` on.
    """

    kind: Literal["gap", "same", "added", "removed", "note"]
    old: int | None
    new: int | None
    spans: list[tuple[str, str]]
    count: int = 1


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
    limit: Annotated[int, about("At most this many lines.", ge=1, le=10_000)] = 400
    ignore_whitespace: bool = False


@operation("task.lines", "GET /tasks/{id}/lines", command=False)
class ReadLines(Operation[list[Line]]):
    """Read coloured lines of a blob, to fill a gap between hunks."""

    id: TaskId
    path: Annotated[str, about("Chooses the language.")]
    blob: ObjectId
    start: LineNumber = 1
    limit: Annotated[int, about("At most this many lines.", ge=1, le=10_000)] = 400


@operation("task.image", "GET /tasks/{id}/image", command=False)
class ReadImage(Operation[str]):
    """Read a PNG, JPEG, GIF or WebP blob as a data URL."""

    id: TaskId
    blob: ObjectId


class Comment(Struct):
    id: str
    path: str
    side: Side
    line: Annotated[int | None, about("Where its line is now; null if that has changed.")]
    quote: Annotated[str, about("The line as it was.")]
    text: str
    author: Annotated[str | None, about("Null for the user.")]


@operation("task.comment", "POST /tasks/{id}/comments")
class AddComment(Operation[Comment]):
    """Comment on a line. The comment waits until the review is sent."""

    id: TaskId
    path: FilePath
    line: LineNumber
    text: Annotated[str, about("The comment.", reads="stdin")]
    side: Annotated[Side, about("Old for a line that the task removed.")] = "new"
    blob: Annotated[ObjectId | None, about("The version you read; by default the latest.")] = None
    author: Annotated[str | None, about("Who says so, if not you.")] = None


@operation("task.comments", "GET /tasks/{id}/comments")
class ListComments(Operation[list[Comment]]):
    """List the comments that have not been sent."""

    id: TaskId
    old: Annotated[ObjectId | None, about("Number removed lines as in this commit.")] = None
    new: Annotated[ObjectId | None, about("Number the other lines as in this tree.")] = None


@operation("task.reword", "PATCH /tasks/{id}/comments/{comment}", command=False)
class EditComment(Operation[None]):
    """Change a comment's text."""

    id: TaskId
    comment: str
    text: str


@operation("task.uncomment", "DELETE /tasks/{id}/comments/{comment}")
class DeleteComment(Operation[None]):
    """Delete a comment that has not been sent."""

    id: TaskId
    comment: Annotated[str, about("The comment's id.")]


@operation("task.review", "POST /tasks/{id}/review")
class SendReview(Operation[Task]):
    """Send the agent all comments as one message."""

    id: TaskId
    summary: Annotated[str, about("What to say before the comments.", reads="stdin")] = ""


@operation("task.mark", "POST /tasks/{id}/viewed", command=False)
class MarkViewed(Operation[None]):
    """Mark a version of a file as viewed. Without a version, clear its mark."""

    id: TaskId
    path: FilePath
    version: Annotated[str | None, about("The file's new_mode and new_blob, joined.")] = None


@operation("task.viewed", "GET /tasks/{id}/viewed", command=False)
class ListViewed(Operation[dict[str, str]]):
    """The version of each file that was marked as viewed."""

    id: TaskId


@operation("task.seen", "POST /tasks/{id}/seen", command=False)
class MarkSeen(Operation[None]):
    """Record a look at a diff. A look while the agent works does not count."""

    id: TaskId
    tree: ObjectId
