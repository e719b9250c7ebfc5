"""Operations on the files of a task's worktree or of a workspace's own checkout."""

from typing import Annotated, Literal

from msgspec import Struct

from .operation import Operation, about, operation
from .review import FilePath

Status = Literal["added", "modified", "deleted", "conflict"]
Wait = Annotated[float, about("Seconds to wait for news.", ge=0, le=300)]


class Rooted(Struct, kw_only=True, forbid_unknown_fields=True):
    """Names the folder that an operation works in."""

    task: Annotated[str | None, about("Work in this task's worktree.")] = None
    workspace: Annotated[str | None, about("Or in this workspace.", reads="workspace")] = None


class Listing(Struct):
    root: str
    paths: list[str]
    status: Annotated[dict[str, Status], about("Of the files that differ from HEAD.")]


@operation("files.list", "GET /files", command=False)
class ListFiles(Rooted, Operation[Listing]):
    """List the files that git does not ignore."""


@operation("files.find", "GET /files/find", command=False)
class FindFiles(Rooted, Operation[list[str]]):
    """Find files whose paths hold the query's letters in order, the closest first."""

    query: Annotated[str, about("Some letters of the path.", max_length=300)] = ""
    limit: Annotated[int, about("At most this many.", ge=1, le=1000)] = 50


class Content(Struct):
    """Lines end in LF here, whatever they end in on disk."""

    path: str
    text: Annotated[str | None, about("Null if there is no such file.")]
    version: str | None
    committed: Annotated[str | None, about("Its text at HEAD.")]
    format: Annotated[str, about("Its encoding and line ending.")]


@operation("files.read", "GET /files/content", command=False)
class ReadFile(Rooted, Operation[Content]):
    """Read a text file."""

    path: FilePath


@operation("files.save", "PUT /files/content", command=False)
class SaveFile(Rooted, Operation[Content]):
    """Save a file in its own encoding, line endings and mode, unless it has changed meanwhile."""

    path: FilePath
    text: str
    version: Annotated[str | None, about("The version that was edited; null for a new file.")] = (
        None
    )


@operation("files.wait", "GET /files/wait", command=False)
class WaitForEdits(Rooted, Operation[int]):
    """Wait until the files are no longer at the revision `after`, and return the present one."""

    after: int = 0
    wait: Wait = 0
