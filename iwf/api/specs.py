"""A spec: one piece of work that a team takes from plan to merge, handoff by handoff."""

from typing import Annotated, Any, Literal

from msgspec import Struct

from .operation import Operation, about, operation
from .task import State
from .workspace import Here

SpecState = Literal["running", "waiting", "halted", "review", "merged", "done", "cancelled"]
Settlement = Literal["approved", "by_rule", "rejected", "resumed", "cancelled"]
SpecName = Annotated[str, about("The spec's id, or its key.", min_length=1, max_length=200)]
Context = Annotated[str, about("What the team should know.", reads="stdin", max_length=200_000)]
Note = Annotated[str, about("Passed on to the next role.", max_length=20_000)]


class Finding(Struct):
    severity: Literal["blocking", "medium", "low"]
    text: str


class Handoff(Struct, kw_only=True):
    """An accepted handoff, in one form whatever its file's shape."""

    number: Annotated[int, about("Rises over all specs, in the order of acceptance.")] = 0
    workspace: str = ""
    spec: Annotated[str, about("The spec's id.")]
    spec_key: str = ""
    task: Annotated[str | None, about("The turn that wrote it; null if it was imported.")] = None
    file: str = ""
    sequence: int
    role: str
    target: Annotated[str, about("A role, or human or none, which end the spec.")]
    outcome: str
    rejection: Annotated[bool, about("The outcome is failed.")] = False
    action: Annotated[str, about("What the target is to do.")] = ""
    summary: str = ""
    context: str = ""
    findings: list[Finding] = []
    unresolved: list[str] = []
    deviations: list[str] = []
    known_issues: list[str] = []
    deploy_steps: Annotated[list[str], about("Before, after and by hand.")] = []
    claims: Annotated[dict[str, bool], about("Such as noNewMigrations.")] = {}
    tests: Annotated[dict[str, int], about("As claimed: passed, failed, skipped, newTests.")] = {}
    files: Annotated[list[str], about("Changed in the turn, or said to be reviewed.")] = []
    warnings: Annotated[list[str], about("From iwf's own checks.")] = []
    written_at: Annotated[float | None, about("By its author's clock.")] = None
    started_at: Annotated[float, about("When its turn was asked for.")] = 0
    received_at: float = 0
    cost_usd: float | None = None
    document: Annotated[dict[str, Any], about("The JSON as it was written.")] = {}


class Setback(Struct):
    kind: Literal["handoff", "lane", "gate", "stall"]
    text: str
    at: float


class Turn(Struct, kw_only=True):
    """A role's turn, or a question that the spec put to a person. Either is a task."""

    task: str
    kind: Literal["turn", "gate", "halt"] = "turn"
    role: Annotated[str, about("For a question, the role that waits behind it.")]
    started_at: float
    ended_at: float | None = None
    setbacks: Annotated[list[Setback], about("Why it went back to its agent.")] = []
    settled: Annotated[Settlement | None, about("by_rule is a deploy that asked nobody.")] = None
    decision: Annotated[str | None, about("The same in words, with the person's note.")] = None
    question: str | None = None
    state: State | None = None
    agent: str | None = None
    activity: str | None = None
    error: str | None = None
    cost_usd: float | None = None
    handoff: Handoff | None = None


class Health(Struct):
    url: str
    problem: Annotated[str | None, about("Null if it answered 200.")]


class Spec(Struct, kw_only=True):
    id: Annotated[str, about("Such as A-1. Empty while the planner picks one.")]
    key: Annotated[str, about("Unique over all workspaces.")]
    title: str
    workspace: str
    base: str
    state: SpecState
    role: Annotated[str | None, about("Whose turn it is.")]
    roles: list[str]
    task: Annotated[str | None, about("The open turn or question, or else the result.")]
    needs: Annotated[
        Literal["deploy", "resume", "answer", "review"] | None, about("What a person is to do.")
    ]
    reason: Annotated[str | None, about("Why it waits, halted or ended.")]
    result: Annotated[str | None, about("The task that holds all its work, to merge.")]
    unchecked: Annotated[list[str], about("Roles that have not passed the latest code.")]
    handoffs: int
    rejections: int
    cost_usd: float | None
    created_at: float
    ended_at: float | None
    warnings: list[str]
    health: list[Health]
    turns: Annotated[list[Turn], about("Oldest first. Handoffs are left out of a list.")]


class OnSpec(Struct, forbid_unknown_fields=True):
    spec: SpecName
    workspace: Here = None


@operation("spec.start", "POST /specs")
class StartSpec(Operation[Spec]):
    """Have the team take a spec, beginning with the planner."""

    spec: Annotated[str, about("Its id, such as A-1.")]
    workspace: Here = None
    file: Annotated[str | None, about("By default found by its id in the specs' folders.")] = None
    context: Context = ""
    base: Annotated[str | None, about("By default the repository's current branch.")] = None


@operation("spec.next", "POST /next-spec")
class NextSpec(Operation[Spec]):
    """Have the planner pick the next spec, and the team take it."""

    workspace: Here = None
    focus: Annotated[str, about("The area to pick from.", max_length=2000)] = ""
    context: Context = ""
    base: Annotated[str | None, about("By default the repository's current branch.")] = None


@operation("spec.list", "GET /specs")
class ListSpecs(Operation[list[Spec]]):
    """List specs: the open ones, then the newest."""

    workspace: Annotated[str | None, about("Only this workspace's.", reads="workspace")] = None
    limit: Annotated[int, about("At most this many.", ge=1, le=10_000)] = 100


@operation("spec.show", "GET /specs/{spec}", for_agents=True)
class ShowSpec(OnSpec, Operation[Spec]):
    """Show a spec with its turns and handoffs. An agent sees only its own."""


@operation("spec.wait", "GET /specs/{spec}/wait", progress="Waiting")
class WaitForSpec(OnSpec, Operation[Spec]):
    """Wait until a spec ends or needs a person, or until it is in a given state."""

    until: Annotated[list[SpecState], about("The states to wait for.")] = []
    timeout: Annotated[float | None, about("Give up after this many seconds.")] = None


@operation("spec.approve", "POST /specs/{spec}/approve")
class ApproveDeploy(OnSpec, Operation[Spec]):
    """Open a spec's deploy gate."""

    note: Note = ""
    task: Annotated[str | None, about("Only if this is still the gate that waits.")] = None


@operation("spec.reject", "POST /specs/{spec}/reject")
class RejectDeploy(OnSpec, Operation[Spec]):
    """Refuse a deploy. With a note the builder gets it back; without, it goes to review."""

    note: Note = ""
    task: Annotated[str | None, about("Only if this is still the gate that waits.")] = None


@operation("spec.resume", "POST /specs/{spec}/resume")
class ResumeSpec(OnSpec, Operation[Spec]):
    """Take up a spec that has halted, stalled or ended, or whose handoffs are in the checkout."""

    role: Annotated[str | None, about("By default the role that was next.")] = None
    note: Note = ""


@operation("spec.cancel", "POST /specs/{spec}/cancel", confirm="Stop work on this spec?")
class CancelSpec(OnSpec, Operation[Spec]):
    """Stop a spec. Its work is kept, and it can be resumed."""


@operation("spec.merge", "POST /specs/{spec}/merge", progress="Merging")
class MergeSpec(OnSpec, Operation[Spec]):
    """Merge the result of a spec that has ended."""

    squash: Annotated[bool, about("As one commit.")] = False


@operation("handoff.submit", "POST /handoffs", for_agents=True)
class SubmitHandoff(Operation[Handoff]):
    """For a team's role: check your handoff and file it. It is routed when your turn ends."""

    handoff: Annotated[str, about("The handoff, as JSON text.", reads="stdin")]


@operation("handoff.list", "GET /handoffs")
class ListHandoffs(Operation[list[Handoff]]):
    """List accepted handoffs, oldest first."""

    workspace: Annotated[str | None, about("Only this workspace's.", reads="workspace")] = None
    after: Annotated[int, about("Only those with a higher number.", ge=0, le=2**62)] = 0
    limit: Annotated[int, about("At most this many.", ge=1, le=10_000)] = 1000
