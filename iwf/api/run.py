"""A run of a workflow, and the operations that follow and steer it."""

from typing import Annotated, Literal

from msgspec import Struct

from .operation import Operation, about, operation
from .review import Diff

RunState = Literal["running", "waiting", "succeeded", "failed", "cancelled"]
ENDED = ("succeeded", "failed", "cancelled")
RunId = Annotated[str, about("The run's id.", min_length=1)]
StepId = Annotated[str, about("The step's id.", min_length=1)]


class Attempt(Struct):
    """One task of a step: a round of a loop, an item, one of the best of N, or their judge."""

    task_id: str
    label: str
    state: str
    tries: int
    error: str | None
    cost_usd: float | None
    current: Annotated[bool, about("False once a loop or a rerun has replaced it.")]


class Step(Struct, kw_only=True):
    id: str
    name: str
    type: Literal["agent", "approval"]
    agent: str
    depends_on: list[str]
    loops_to: str | None
    stage: Annotated[int, about("How many steps come before it, at most.")]
    state: Annotated[str, about("Its task's, or todo, done, failed, skipped or cancelled.")]
    output: str
    task_id: Annotated[str | None, about("Null until it is due.")]
    error: Annotated[str | None, about("Why it failed, was skipped, or needs a person.")]
    question: str | None
    options: list[str]
    warnings: list[str]
    attempts: list[Attempt]
    started_at: float | None
    ended_at: float | None
    critical: Annotated[bool, about("It is on the chain that set the run's length.")]
    cost_usd: float | None
    input_tokens: int
    output_tokens: int


class Run(Struct, kw_only=True):
    id: str
    name: str
    state: RunState
    workflow: Annotated[str, about("The workflow's name.")]
    workflow_id: str | None
    trigger: str
    workspace: str
    base: str
    inputs: dict[str, str]
    error: str | None
    warnings: list[str]
    created_at: float
    ended_at: float | None
    cost_usd: float | None
    steps_ended: int
    steps_total: int
    task_id: Annotated[str | None, about("The task that holds its changes, if it made any.")]
    task_state: str | None
    branch: str | None
    verbs: Annotated[list[str], about("What a person can do with it now.")]
    steps: list[Step]


@operation("run.list", "GET /runs")
class ListRuns(Operation[list[Run]]):
    """List runs, newest first."""

    state: Annotated[list[RunState], about("Only those in this state.")] = []
    workflow: Annotated[str | None, about("Only this workflow's, by id or name.")] = None
    workspace: Annotated[str | None, about("Only this workspace's.", reads="workspace")] = None
    search: Annotated[str, about("Only those with this text in their name or id.")] = ""
    limit: Annotated[int, about("At most this many; by default 100.", ge=1, le=10_000)] = 100
    brief: Annotated[bool, about("Leave out the steps and inputs.")] = False


@operation("run.show", "GET /runs/{id}")
class ShowRun(Operation[Run]):
    """Show a run and its steps."""

    id: RunId
    brief: Annotated[bool, about("Cut outputs and inputs short.")] = False


class StepDetail(Struct):
    step: Step
    prompt: Annotated[str, about("As it was sent, or before that as it was written.")]


@operation("run.step", "GET /runs/{id}/steps/{step}")
class ShowStep(Operation[StepDetail]):
    """Show one step: its rendered prompt, its output and its attempts."""

    id: RunId
    step: StepId


class Progress(Struct):
    number: Annotated[int, about("Pass this as after to get what follows.")]
    run: Annotated[Run, about("With only the steps that changed, and their outputs cut short.")]


@operation("run.follow", "GET /runs/{id}/changes", command=False)
class FollowRun(Operation[Progress]):
    """Read what has changed in a run."""

    id: RunId
    after: Annotated[int, about("The number of the last reply.", ge=0)] = 0
    wait: Annotated[float, about("Seconds to wait for a change.", ge=0, le=300)] = 0


@operation("run.wait", "GET /runs/{id}/wait", command=False)
class WaitForRun(Operation[Run]):
    """Wait until a run ends or needs a person, or until it is in a given state."""

    id: RunId
    until: Annotated[list[RunState], about("The states to wait for. Any end also returns.")] = []
    timeout: Annotated[float | None, about("Give up after this many seconds.")] = None


class Decision(Struct, kw_only=True, forbid_unknown_fields=True):
    step: Annotated[str | None, about("Needed if several approvals are open.")] = None
    note: Annotated[str, about("It becomes the step's output.", reads="stdin")] = ""


@operation("run.approve", "POST /runs/{id}/approve")
class ApproveStep(Decision, Operation[Run]):
    """Approve the step that a run waits at."""

    id: RunId


@operation("run.reject", "POST /runs/{id}/reject")
class RejectStep(Decision, Operation[Run]):
    """Reject the step that a run waits at, which fails that step."""

    id: RunId


@operation("run.cancel", "POST /runs/{id}/cancel", progress="Cancelling")
class CancelRun(Operation[Run]):
    """Stop a run's agents and skip the rest. Their work is kept, and retry takes it up again."""

    id: RunId


@operation("run.retry", "POST /runs/{id}/retry")
class RetryRun(Operation[Run]):
    """Try a run's failed, stalled or cancelled steps again, and go on from there."""

    id: RunId


@operation("run.rerun", "POST /runs/{id}/steps/{step}/rerun")
class RerunFromStep(Operation[Run]):
    """Do a step and all that follow it afresh, dropping what they did."""

    id: RunId
    step: StepId


@operation("run.again", "POST /runs/{id}/again")
class RunAgain(Operation[Run]):
    """Start a new run with the same definition and inputs, from the base as it is now."""

    id: RunId


@operation("run.send", "POST /runs/{id}/steps/{step}/send")
class SendToStep(Operation[Run]):
    """Send a follow-up into a step's own conversation. What it changes joins the run's result."""

    id: RunId
    step: StepId
    text: Annotated[str, about("The message.", reads="stdin")]


@operation("run.gather", "POST /runs/{id}/gather", progress="Gathering")
class GatherRun(Operation[Run]):
    """Put what a failed or cancelled run's finished steps did up for review."""

    id: RunId


@operation("run.diff", "GET /runs/{id}/diff")
class ReadRunDiff(Operation[Diff]):
    """Show all of a run's changes as one diff."""

    id: RunId
    stat: Annotated[bool, about("List the files, without the patch.")] = False


@operation("run.merge", "POST /runs/{id}/merge", progress="Merging")
class MergeRun(Operation[Run]):
    """Merge a run's changes into its base."""

    id: RunId
    message: Annotated[str | None, about("The commit message; by default its name.")] = None


@operation(
    "run.delete",
    "DELETE /runs/{id}",
    confirm="Delete this run, with its steps' outputs and logs? Its commits stay in git.",
    progress="Deleting",
)
class DeleteRun(Operation[None]):
    """Delete a run that has ended, once its changes are merged or discarded."""

    id: RunId
