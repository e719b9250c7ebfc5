"""A task's pull request, or on GitLab its merge request."""

from typing import Annotated, Literal

from msgspec import Struct

from .operation import Operation, about, operation
from .task import Task, TaskId

Progress = Literal["pending", "passed", "failed", "skipped", "manual", "unknown"]


class Job(Struct):
    id: str
    name: str
    progress: Progress
    status: Annotated[str, about("The forge's own word.")]
    url: str = ""
    workflow: str = ""
    has_log: bool = False


class Verdict(Struct):
    author: str
    state: str


class Remark(Struct):
    id: Annotated[str, about("It changes with the text, so only what was read can be sent on.")]
    author: str
    body: str
    path: str | None = None
    line: int | None = None


class Pull(Struct):
    connection: str
    project: str
    number: int
    url: str
    title: str
    state: Literal["open", "draft", "merged", "closed"]
    head: str
    base: str
    readiness: Annotated[str, about("The forge's word on whether it can be merged.")] = ""
    merge_commit: str | None = None
    ci: Progress | None = None
    jobs: list[Job] = []
    reviews: list[Verdict] = []
    comments: list[Remark] = []


class PullStatus(Struct):
    """What is known, without asking the forge."""

    id: str
    pull: Pull | None = None
    checked_at: float | None = None
    problem: Annotated[str | None, about("What is in the way, with the remedy.")] = None
    pushed: Annotated[str | None, about("The commit that iwf last pushed.")] = None
    ci_fixes: Annotated[list[str], about("Commits whose failed CI went to the agent.")] = []
    forwarded: Annotated[list[str], about("Comments that went to the agent.")] = []
    remote: Literal["missing", "behind", "current"] = "missing"
    forge: Annotated[str | None, about("The kind of the connection that origin matches.")] = None
    title: Annotated[str, about("Proposed for a new one.")] = ""
    body: str = ""


@operation("pr.show", "GET /tasks/{id}/pr")
class ShowPull(Operation[PullStatus]):
    """Show a task's pull request as it was last seen."""

    id: TaskId


@operation("pr.refresh", "POST /tasks/{id}/pr/refresh", progress="Asking the forge")
class RefreshPull(Operation[PullStatus]):
    """Ask the forge now."""

    id: TaskId


@operation("pr.push", "POST /tasks/{id}/pr/push", progress="Pushing")
class PushBranch(Operation[PullStatus]):
    """Push the task's branch, as it was last finished, to origin."""

    id: TaskId


@operation("pr.create", "POST /tasks/{id}/pr", progress="Opening it")
class CreatePull(Operation[PullStatus]):
    """Open a pull request from the pushed branch to the task's base."""

    id: TaskId
    title: Annotated[str | None, about("By default the task's.")] = None
    body: Annotated[str | None, about("By default a summary.", reads="stdin")] = None
    draft: Annotated[bool, about("Open it as a draft.")] = False


@operation("pr.merge", "POST /tasks/{id}/pr/merge", confirm="Merge it?", progress="Merging")
class MergePull(Operation[PullStatus]):
    """Merge on the forge, if its head is still the commit that the task was finished at."""

    id: TaskId
    head: Annotated[str | None, about("The commit that you reviewed.")] = None
    squash: Annotated[bool, about("Squash it into one commit.")] = False


@operation("pr.fix", "POST /tasks/{id}/pr/fix", progress="Fetching the logs")
class SendFailedLogs(Operation[Task]):
    """Send the failed jobs' logs to the task's agent."""

    id: TaskId


@operation("pr.forward", "POST /tasks/{id}/pr/forward")
class ForwardComments(Operation[Task]):
    """Send chosen review comments, as last shown, to the task's agent."""

    id: TaskId
    comments: Annotated[list[str], about("The comments' ids.", min_length=1)]
