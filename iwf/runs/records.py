"""What is known of a run."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from msgspec import Struct

from ..api.run import RunState
from ..api.saved_agents import SavedAgent
from ..api.task import State
from ..workflows.definition import Workflow
from ..workflows.graph import StepGraph

Outcome = Literal["done", "failed", "cancelled"]
Phase = Literal["todo", "active", "skipped", "done", "failed", "cancelled"]
NEEDS_A_PERSON = (State.WAITING, State.IDLE, State.CONFLICT, State.INTERRUPTED, State.TODO)


class Order(Struct):
    """What a run is asked to do, and by whom."""

    workflow: Workflow
    inputs: dict[str, str]
    cast: dict[str, SavedAgent]


class Placement(Struct):
    """Where a run works."""

    workspace: str
    base: str
    commit: str
    checkouts: list[str] = []
    """Paths of the user's repository. For a step they mean its own worktree."""
    caller: str | None = None
    """The folder that relative paths start from."""
    in_place: bool = False
    folder: str | None = None
    """Where agents work unless they name a folder, if not in their worktrees."""


class RunRecord(Struct, kw_only=True):
    id: str
    name: str
    workflow: str
    workflow_id: str | None
    trigger: str
    place: Placement
    created_at: float
    steps_total: int
    steps_ended: int = 0
    state: RunState = "running"
    stopped: Literal["cancelled", "failed"] | None = None
    error: str | None = None
    warnings: list[str] = []
    ended_at: float | None = None
    cost_usd: float | None = None
    result: str | None = None
    """The task that holds the run's changes."""
    amendments: list[str] = []
    """The heads of earlier results, on which a person may have had more done."""


class Job(Struct, omit_defaults=True):
    """One task of a step."""

    task_id: str
    label: str = ""
    kind: Literal["work", "judge", "approval", "pick"] = "work"
    paths: list[str] = []
    """Those in its prompt that are to become its worktree."""
    tries: int = 1
    retry_at: float | None = None
    salvaging: bool = False
    """It has failed, and its files are being committed for the steps that go on regardless."""
    outcome: Outcome | None = None
    output: str = ""
    error: str | None = None
    head: str | None = None

    @property
    def number(self) -> str:
        """Of an attempt."""
        return self.label.rpartition(" ")[2]


class StepRecord(Struct, omit_defaults=True):
    phase: Phase = "todo"
    output: str = ""
    error: str | None = None
    warnings: list[str] = []
    starts: list[str] = []
    heads: list[str] = []
    """The commits that it hands on."""
    carried: list[str] = []
    """The commits that a loop brings back to it."""
    round: int = 1
    """Of the loop that it ends."""
    jobs: list[Job] = []
    kept: str | None = None
    """The task that won its best of N."""
    earlier: list[Job] = []
    started_at: float | None = None
    ended_at: float | None = None

    @property
    def ended(self) -> bool:
        return self.phase not in ("todo", "active")

    def job(self, task_id: str) -> Job | None:
        return next((job for job in self.jobs if job.task_id == task_id), None)


class LiveRun:
    """A run in memory."""

    def __init__(self, record: RunRecord, order: Order, steps: dict[str, StepRecord]) -> None:
        self.record = record
        self.order = order
        self.graph = StepGraph(order.workflow)
        self.agents = {agent.name.casefold(): agent for agent in order.workflow.agents}
        """As the file declares them."""
        self.steps = {key: steps.get(key) or StepRecord() for key in self.graph.steps}
        self.unended = {key for key, step in self.steps.items() if not step.ended}
        self.asking: set[str] = set()
        """Its tasks that need a person."""
        self.unsaved: set[str] = set()
        self.numbers: dict[str, int] = {}
        """The number of each step's last change, oldest first."""

    @cached_property
    def stages(self) -> dict[str, int]:
        return self.graph.stages()

    def edit(self, key: str) -> StepRecord:
        self.unsaved.add(key)
        return self.steps[key]

    def open_jobs(self) -> Iterator[tuple[str, Job]]:
        for key, step in self.steps.items():
            yield from ((key, job) for job in step.jobs if job.outcome is None)

    def heads(self) -> list[str]:
        """The commits that hold all the work so far. Some may contain others."""
        steps = [step for step in self.steps.values() if step.ended and step.heads]
        built_on = {start for step in steps for start in step.starts if start not in step.heads}
        heads = [*(head for step in steps for head in step.heads), *self.record.amendments]
        built_on.add(self.record.place.commit)
        return [head for head in dict.fromkeys(heads) if head not in built_on]
