"""Operations that run a task's version of the project."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation
from .task import TaskId


class Preview(Struct):
    id: str
    command: Annotated[str, about("The workspace's run command.")]
    running: bool = False
    url: Annotated[str | None, about("Its address on the computer that runs iwf.")] = None
    port: int | None = None
    terminal: Annotated[str | None, about("The terminal that holds its log.")] = None
    status: Annotated[int | None, about("Its exit status, if it ended by itself.")] = None


@operation("preview.start", "POST /tasks/{id}/preview")
class StartPreview(Operation[Preview]):
    """Start the workspace's run command in a task's worktree, with a free port in $PORT."""

    id: TaskId


@operation("preview.show", "GET /tasks/{id}/preview")
class ShowPreview(Operation[Preview]):
    """Show whether a task's preview runs, and where."""

    id: TaskId


@operation("preview.stop", "DELETE /tasks/{id}/preview", progress="Stopping")
class StopPreview(Operation[Preview]):
    """Stop a task's preview and everything that it started."""

    id: TaskId
