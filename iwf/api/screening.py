"""What happens to a finished task before a person looks: a reviewer agent, and the merge rule."""

from typing import Annotated, Literal

from msgspec import Struct

from .operation import Operation, about, operation
from .task import AGENT_FORMS, TaskId


class Advice(Struct):
    """What a reviewer or a judge was asked for."""

    task: Annotated[str, about("The adviser's own task, which has its log and its cost.")]
    state: Literal["working", "given", "failed"]
    text: Annotated[str, about("Its summary, or why there is none.")]


class Screening(Struct):
    reviewer: Annotated[Advice | None, about("The review of the task as last finished.")]
    rule: Annotated[str | None, about("When the workspace merges a task by itself.")]
    held: Annotated[str | None, about("Why that rule does not merge this task.")]


@operation("task.screening", "GET /tasks/{id}/screening")
class ReadScreening(Operation[Screening]):
    """Show the reviewer agent's summary, and why the merge rule holds a task back."""

    id: TaskId


@operation("task.ask-reviewer", "POST /tasks/{id}/reviewer")
class AskReviewer(Operation[Advice]):
    """Have an agent read a task that is in review and leave line comments."""

    id: TaskId
    agent: Annotated[
        str | None, about(f"By default the workspace's reviewer or runtime: {AGENT_FORMS}.")
    ] = None
