"""A task, and the operations that plan it."""

from enum import StrEnum
from typing import Annotated, Literal

from .agent_choice import AgentChoice, Inherit
from .attachments import Attach
from .check import CheckResult, Retries, ShellLine
from .events import Question
from .operation import Operation, about, operation


class State(StrEnum):
    DRAFT = "draft"
    TODO = "todo"
    QUEUED = "queued"
    STARTING = "starting"
    RUNNING = "running"
    WAITING = "waiting"
    IDLE = "idle"
    FINISHING = "finishing"
    AWAITING_REVIEW = "awaiting_review"
    MERGING = "merging"
    MERGED = "merged"
    DONE = "done"
    DISCARDED = "discarded"
    CONFLICT = "conflict"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    RATE_LIMITED = "rate_limited"

    @property
    def words(self) -> str:
        return self.replace("_", " ")


Condition = Literal["merged", "ready", "failed"]
Cause = Literal["check", "gates", "limit", "silence", "vault"]
AGENT_FORMS = "a saved agent, RUNTIME, RUNTIME:MODEL or command:LINE"
TaskId = Annotated[str, about("The task's id.", min_length=1)]
Priority = Annotated[int, about("Higher starts first when agents queue.", ge=-1000, le=1000)]


class Task(AgentChoice, kw_only=True, forbid_unknown_fields=False):
    id: str
    title: str
    state: State = State.TODO
    workspace: Annotated[str, about("The workspace's name.")]
    base: Annotated[str, about("The branch it starts from and lands on.")]
    after: Annotated[dict[str, Condition], about("Predecessors, and what each must reach.")] = {}
    priority: int = 0
    finish: Annotated[bool, about("It goes on to review when a turn ends well.")] = False
    position: Annotated[tuple[float, float] | None, about("Its place on the board.")] = None
    run: Annotated[str | None, about("The workflow run that it belongs to.")] = None
    step: Annotated[str | None, about("Its step in that run. The run's result has none.")] = None
    spec: Annotated[str | None, about("The key of its team's spec. Its step is its role.")] = None
    plans: Annotated[bool, about("It is a planner, whose work is the drafts.")] = False
    ops: Annotated[bool, about("It carries out manual steps of the ops register.")] = False
    proposed_by: Annotated[str | None, about("The task whose agent planned it.")] = None
    work_dir: Annotated[str | None, about("The agent's folder, from the worktree.")] = None
    created_at: float = 0
    changed_at: Annotated[float, about("When it entered its state, in Unix seconds.")] = 0
    started_at: Annotated[float | None, about("When it first joined the queue.")] = None
    waited_seconds: Annotated[float, about("Time in earlier states that needed a person.")] = 0

    runs_on: Annotated[str | None, about("The runner that it got; null for the server.")] = None
    work_from: Annotated[list[str], about("The runners that have had a hand in its files.")] = []
    unreachable: Annotated[bool, about("That runner has fallen silent.")] = False
    branch: str | None = None
    worktree: str | None = None
    lent_worktree: Annotated[str | None, about("Where it worked, if the next step took that.")] = (
        None
    )
    start_commit: Annotated[str | None, about("The commit its worktree was made from.")] = None
    head: Annotated[str | None, about("The commit it was last finished or discarded at.")] = None
    fork_commit: Annotated[str | None, about("The commit that head is compared with.")] = None
    merge_commit: str | None = None
    merge_message: str | None = None
    merge_rule: Annotated[str | None, about("The rule that let it in; null for a person.")] = None
    squash: bool = False
    revert_commit: Annotated[str | None, about("The commit that undid its merge.")] = None
    from_branch: Annotated[str | None, about("The user's branch that it starts from.")] = None
    start_from: Annotated[list[str], about("Commits it builds on; its diff leaves them out.")] = []
    to_merge: Annotated[list[str], about("Commits it has yet to take in as its own work.")] = []
    mending: Annotated[bool, about("iwf asked for this turn, which ends in review.")] = False
    check: Annotated[str | None, about("Its own check, beside the workspace's.")] = None
    check_retries: Annotated[int | None, about("Null for the workspace's number.")] = None
    check_failures: Annotated[int, about("Retries that it has used up.")] = 0
    checks: Annotated[list[CheckResult], about("The results of its last finish.")] = []
    files_changed: Annotated[int | None, about("As of the last turn's end.")] = None
    lines_added: int = 0
    lines_removed: int = 0
    files_tree: Annotated[str | None, about("The git tree of its worktree, as it is now.")] = None
    conflicts_with: Annotated[list[str], about("The tasks that it would conflict with.")] = []
    base_conflicts: Annotated[list[str], about("Its files that conflict with the base.")] = []
    risk: Annotated[str | None, about("LOW, MEDIUM, HIGH or CRITICAL; null with no diff.")] = None
    stacked_on: Annotated[dict[str, str], about("The tasks below it, and their heads.")] = {}
    ever_stacked_on: Annotated[list[str], about("Every head that it has been stacked on.")] = []
    unresolved: Annotated[list[str], about("Files that clashed when it was restacked.")] = []
    contest: Annotated[str | None, about("The best-of-N that it is an attempt in.")] = None
    rivals: Annotated[list[str], about("The other attempts, until one is kept.")] = []
    serves: Annotated[str | None, about("The task that it only reviews or judges.")] = None

    conversation: Annotated[str | None, about("The CLI's id of the conversation.")] = None
    turns: int = 0
    question: Question | None = None
    error: str | None = None
    cause: Annotated[Cause | None, about("Of the error, if iwf itself stopped the task.")] = None
    cost_usd: Annotated[float | None, about("Null if unknown.")] = None
    cost_estimated: Annotated[bool, about("Some of it was priced from tokens.")] = False
    input_tokens: int = 0
    output_tokens: int = 0
    activity: Annotated[str | None, about("What the agent is doing now.")] = None
    silent_since: Annotated[float | None, about("Set once it has long printed nothing.")] = None
    worked_seconds: Annotated[float, about("In this turn, before its last question.")] = 0
    uptime_at_change: Annotated[
        float | None, about("While it runs: changed_at by the server's monotonic clock.")
    ] = None
    resumes_at: Annotated[float | None, about("When it comes back from a rate limit.")] = None
    handed_from: Annotated[str | None, about("The agent that had it before.")] = None
    attachments: Annotated[list[str], about("The files that go with its prompt.")] = []

    verbs: Annotated[list[str], about("What a person can do with it now.")] = []
    waits_for: Annotated[str | None, about("Why it has not started.")] = None


class TaskWithPrompt(Task, kw_only=True):
    prompt: str


@operation("task.add", "POST /tasks", for_agents=True)
class AddTask(AgentChoice, Operation[Task]):
    """Add a task. One that an agent adds is a draft until a person accepts it."""

    prompt: Annotated[str, about("What the agent is to do.", reads="stdin")]
    title: Annotated[str | None, about("By default the prompt's first line.")] = None
    workspace: Annotated[str | None, about("A name or a path.", reads="here")] = None
    base: Annotated[str | None, about("By default the repository's current branch.")] = None
    start: Annotated[bool, about("Start it now.")] = False
    after: Annotated[list[str], about("Start once this task is merged, or as --on says.")] = []
    on: Annotated[Condition, about("What the predecessors must reach.")] = "merged"
    finish: Annotated[bool, about("Go on to review when a turn ends well.")] = False
    check: Annotated[ShellLine | None, about("A shell line that must pass at finish.")] = None
    check_retries: Retries | None = None
    from_branch: Annotated[str | None, about("Go on from this branch, which stays as is.")] = None
    priority: Priority = 0
    attach: Attach = []
    rival: Annotated[list[str], about(f"Best of N: also ask {AGENT_FORMS}.")] = []
    attempts: Annotated[int, about("Best of N: how often each agent tries.", ge=1)] = 1
    judge: Annotated[str | None, about("An agent that compares the attempts.")] = None
    keep_best: Annotated[bool, about("Keep the best attempt without asking.")] = False


@operation("task.list", "GET /tasks")
class ListTasks(Operation[list[Task]]):
    """List tasks, oldest first."""

    workspace: Annotated[str | None, about("Only this workspace's.", reads="workspace")] = None
    state: Annotated[list[State], about("Only those in this state.")] = []


@operation("task.show", "GET /tasks/{id}", for_agents=True)
class ShowTask(Operation[TaskWithPrompt]):
    """Show a task and its prompt."""

    id: TaskId


@operation("task.edit", "PATCH /tasks/{id}")
class EditTask(AgentChoice, Operation[Task]):
    """Change a task that has not started, or any title or check. Empty text clears a field."""

    id: TaskId
    title: Annotated[str | None, about("The new title.")] = None
    prompt: Annotated[str | None, about("The new prompt.", reads="stdin")] = None
    base: Annotated[str | None, about("The new base branch.")] = None
    attach: Attach = []
    detach: Annotated[list[str], about("An attachment to remove.")] = []
    inherit: Inherit = []
    finish: Annotated[bool | None, about("Go on to review when a turn ends well.")] = None
    check: Annotated[ShellLine | None, about("The new check, also once it has started.")] = None
    check_retries: Annotated[Retries | None, about("How often a failure goes back.")] = None
    from_branch: Annotated[str | None, about("Go on from this branch, which stays as is.")] = None
    priority: Annotated[Priority | None, about("Higher starts first when agents queue.")] = None


@operation("task.delete", "DELETE /tasks/{id}", confirm="Delete this task and its prompt?")
class DeleteTask(Operation[Task]):
    """Delete a task that has not started."""

    id: TaskId


@operation("task.accept", "POST /tasks/{id}/accept")
class AcceptTask(Operation[Task]):
    """Accept a draft that an agent proposed."""

    id: TaskId


@operation("task.start", "POST /tasks/{id}/start")
class StartTask(Operation[Task]):
    """Start a task, or queue it if the limit on agents is reached."""

    id: TaskId


@operation("task.link", "POST /links")
class LinkTasks(Operation[Task]):
    """Make the second task wait for the first, or change what it waits for."""

    source: TaskId
    target: TaskId
    on: Annotated[Condition, about("What the first task must reach.")] = "merged"


@operation("task.unlink", "DELETE /links/{source}/{target}")
class UnlinkTasks(Operation[Task]):
    """Remove the arrow between two tasks. This never starts one."""

    source: TaskId
    target: TaskId


@operation("task.place", "POST /positions", command=False)
class PlaceTasks(Operation[None]):
    """Save tasks' places on the board. Null leaves a place to the layout."""

    positions: dict[str, tuple[float, float] | None]


@operation("task.wait", "GET /tasks/{id}/wait", progress="Waiting")
class WaitForTask(Operation[Task]):
    """Wait until a task rests or needs a person, or until it is in a given state."""

    id: TaskId
    until: Annotated[list[State], about("The states to wait for.")] = []
    timeout: Annotated[float | None, about("Give up after this many seconds.")] = None
