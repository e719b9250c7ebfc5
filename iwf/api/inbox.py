"""What needs a person, across workspaces."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation
from .task import Task, TaskId


class InboxItem(Struct):
    task: Task
    reason: Annotated[
        str, about("question, permission, approval, review, conflict, failure, reply or draft.")
    ]
    blocks: Annotated[int, about("How many tasks that have not started come after it.")]


class Inbox(Struct):
    items: list[InboxItem]
    total: Annotated[int, about("How many tasks need a person, whatever the limit.")]
    running: Annotated[list[Task], about("Working or queued, up to the same limit.")]
    running_total: int


@operation("inbox.list", "GET /inbox")
class ListInbox(Operation[Inbox]):
    """List what needs a person, the task that blocks most work first, and what is running."""

    limit: Annotated[int, about("At most this many tasks.", ge=1, le=10_000)] = 50


@operation("inbox.said", "GET /inbox/{id}/said", command=False)
class ShowLastWords(Operation[str]):
    """Show the end of what a task's agent said as its turn ended."""

    id: TaskId
