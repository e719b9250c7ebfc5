"""Operations that end a task's work."""

from typing import Annotated

from msgspec import Struct

from .check import CheckResult
from .operation import Operation, about, operation
from .task import Task, TaskId

Message = Annotated[
    str | None, about("The commit message; by default from the title.", reads="stdin")
]
Squash = Annotated[bool, about("Land a task as one commit, without a merge commit.")]


@operation("task.finish", "POST /tasks/{id}/finish", progress="Finishing")
class FinishTask(Operation[Task]):
    """Stop the agent, commit what is pending, run the checks, and go to review."""

    id: TaskId


@operation("task.merge", "POST /tasks/{id}/merge", progress="Merging")
class MergeTask(Operation[Task]):
    """Merge a task into its base, if the result passes. An idle one is finished first."""

    id: TaskId
    message: Message = None
    squash: Squash = False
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


@operation(
    "task.revert",
    "POST /tasks/{id}/revert",
    confirm="Undo this task's changes by a new commit on its base?",
    progress="Reverting",
)
class RevertTask(Operation[Task]):
    """Undo a merged task by a new commit, if the result passes the workspace's check."""

    id: TaskId
    message: Message = None


@operation("queue.add", "POST /queue", progress="Merging")
class MergeTasks(Operation[list[Task]]):
    """Merge several tasks, checked as a batch. Those that fail step out, and the rest land."""

    ids: Annotated[list[TaskId], about("The tasks, in order.", min_length=1, max_length=1000)]
    squash: Squash = False
    heads: Annotated[
        dict[str, str], about("Leave out a task that is no longer at this commit: ID=COMMIT.")
    ] = {}
    wait: Annotated[bool, about("Return only when all have landed or stepped out.")] = True


@operation("queue.list", "GET /queue")
class ListMergeQueue(Operation[list[Task]]):
    """List the tasks that are being merged, in the queue's order."""

    workspace: Annotated[str | None, about("Only this workspace's.", reads="workspace")] = None


@operation("queue.remove", "DELETE /queue/{id}")
class LeaveQueue(Operation[Task]):
    """Take a task out of the merge queue, back to review."""

    id: TaskId


class CheckReport(Struct):
    result: CheckResult
    output: str


@operation("task.checks", "GET /tasks/{id}/checks", for_agents=True)
class ReadChecks(Operation[list[CheckReport]]):
    """Show the results and the output of a task's checks, at its finish and at its merge."""

    id: TaskId


@operation("check.output", "GET /checks/{run}", command=False)
class ReadCheck(Operation[str]):
    """Read the output of one run of a check."""

    run: Annotated[int, about("The run's number.", ge=1, lt=2**62)]
