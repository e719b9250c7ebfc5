"""Conflicts that are coming, and getting ahead of them."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation
from .task import Task, TaskId


class Clash(Struct):
    task: Annotated[str | None, about("The other task's id; null for the base.")]
    title: Annotated[str, about("The other task's title, or the base's name.")]
    files: list[str]


@operation("task.conflicts", "GET /tasks/{id}/conflicts", for_agents=True)
class ListConflicts(Operation[list[Clash]]):
    """List what a task would conflict with if it were merged now, and in which files."""

    id: TaskId


@operation("task.update", "POST /tasks/{id}/update", progress="Updating")
class UpdateTask(Operation[Task]):
    """Merge the base into a task. Its agent resolves what clashes, and it comes back for review.

    A task whose agent is at work is updated when it is next finished.
    """

    id: TaskId
