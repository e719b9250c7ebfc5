"""Operations that end a task's work."""

from typing import Annotated

from .operation import Operation, about, operation
from .task import Task, TaskId


@operation("task.finish", "POST /tasks/{id}/finish", progress="Committing")
class FinishTask(Operation[Task]):
    """Stop the agent, commit what is pending, and go to review."""

    id: TaskId


@operation("task.merge", "POST /tasks/{id}/merge", progress="Merging")
class MergeTask(Operation[Task]):
    """Merge a task into its base. An idle one is finished first."""

    id: TaskId
    message: Annotated[str | None, about("The commit message; by default the title.")] = None
    tree: Annotated[str | None, about("Refuse unless the files are still this diff's tree.")] = None


@operation(
    "task.discard",
    "POST /tasks/{id}/discard",
    confirm="Discard this task's worktree and branch? Restore brings back all but ignored files.",
    progress="Discarding",
)
class DiscardTask(Operation[Task]):
    """Stop the agent and remove the task's worktree and branch, after a snapshot."""

    id: TaskId


@operation("task.restore", "POST /tasks/{id}/restore", progress="Restoring")
class RestoreTask(Operation[Task]):
    """Bring a discarded task back for review."""

    id: TaskId
