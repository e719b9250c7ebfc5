"""A checkpoint is a task's files as a turn left them."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation
from .task import AGENT_FORMS, Task, TaskId

Turn = Annotated[int, about("A turn's number; 0 is the start.", ge=0)]


class Checkpoint(Struct):
    turn: Turn
    commit: str
    files: Annotated[int, about("How many files the turn changed.")]
    paths: Annotated[list[str], about("The first few of them.")]
    added: int
    removed: int
    current: Annotated[bool, about("The task's files are like this now.")]


class Checkpoints(Struct):
    checkpoints: list[Checkpoint]
    rewound_to: Annotated[int | None, about("The turn of the rewind that can be undone.")]


@operation("task.checkpoints", "GET /tasks/{id}/checkpoints", for_agents=True)
class ListCheckpoints(Operation[Checkpoints]):
    """List the turns that a task can be rewound to or forked from."""

    id: TaskId


@operation("task.rewind", "POST /tasks/{id}/rewind", progress="Rewinding")
class RewindTask(Operation[Task]):
    """Put a paused task's files and branch back to how a turn left them. It can be undone."""

    id: TaskId
    turn: Turn


@operation("task.undo-rewind", "POST /tasks/{id}/undo-rewind", progress="Undoing")
class UndoRewind(Operation[Task]):
    """Bring back the files as they were before the last rewind."""

    id: TaskId


@operation("task.fork", "POST /tasks/{id}/fork")
class ForkTask(Operation[Task]):
    """Start a new task from the files of one of this task's turns."""

    id: TaskId
    prompt: Annotated[str, about("What the new agent is to do.", reads="stdin")]
    turn: Annotated[Turn | None, about("By default the last turn; 0 is the start.")] = None
    title: Annotated[str | None, about("By default the prompt's first line.")] = None
    agent: Annotated[str | None, about(f"By default the same; or {AGENT_FORMS}.")] = None
