"""What is stored of teams and specs."""

import posixpath
from typing import Literal

from msgspec import Struct, field

from ..api.specs import Health, Turn
from ..api.teams import TeamSettings
from ..project.config import ProjectConfig

PLANNER, BUILDER, REVIEWER, TESTER = "planner", "builder", "reviewer", "tester"
DEPLOYER, DOCS = "deployer", "docs"
HUMAN = "human"
ENDS = (HUMAN, "none")


class TeamRecord(TeamSettings, kw_only=True):
    continues_at: float | None = None
    taken_over: bool = False
    """Its IWO_ variables have been read."""


class Role(Struct):
    name: str
    prompt: str
    writes: list[str] | None = None
    """Globs that replace the usual limits of a role of this name."""


class Charter(Struct, kw_only=True):
    roles: dict[str, Role]
    """In their usual order."""
    config: ProjectConfig
    rules: str = ""
    text: str = ""
    """The spec itself, whose file may not be committed."""

    @property
    def deploys(self) -> bool:
        return self.config.deploys or DEPLOYER in self.roles

    def folder(self, spec_id: str) -> str:
        return posixpath.normpath(f"{self.config.paths.handoffs}/{spec_id}")

    def after(self, role: str) -> str:
        order = [*self.roles, HUMAN]
        return order[order.index(role) + 1]


class Routed(Struct):
    """Enough of an accepted handoff to know it again."""

    file: str
    sequence: int
    role: str
    target: str
    digest: str
    full: bool
    """In the orchestrator's shape, with a file to itself."""


class Assignment(Struct):
    """A turn that is due."""

    role: str
    letter: str = ""
    """What its predecessor, iwf's checks or a person have to tell it."""
    urgent: bool = False


class SpecTurn(Turn, kw_only=True):
    file: str = ""
    """Where it is asked to write its handoff."""
    refused: list[str] = []
    """The digests of the files that went back to it."""
    retry_at: float | None = None
    forgiven: int = 0
    """How many of its setbacks a person has seen, by taking it up again."""
    stopped: bool = False
    """A person has stopped it, so it is not a stall."""


class SpecRecord(Struct, kw_only=True):
    key: str
    id: str
    title: str
    workspace: str
    base: str
    roles: list[str]
    file: str | None = None
    context: str = ""
    picking: str = ""
    """How the planner is to choose the spec, until it has."""
    phase: Literal["open", "ended", "cancelled"] = "open"
    head: str | None = None
    """The commit with all accepted work."""
    fork: str | None = None
    """The commit of its base that it began at."""
    turns: list[SpecTurn] = []
    routed: list[Routed] = []
    due: Assignment | None = None
    """The latest turn that was asked for, or the one that waits behind a question."""
    rejections: dict[str, int] = {}
    """By pair, since a person last resumed it."""
    handoffs_seen: int = 0
    """How many there were when a person last resumed it."""
    rejections_total: int = 0
    unchecked: list[str] = field(default_factory=lambda: [REVIEWER, TESTER])
    files: list[str] = []
    """Some of those that it has changed."""
    adopted: bool = False
    """It was begun outside iwf, so its diff lacks some of its work."""
    result: str | None = None
    reason: str | None = None
    warnings: list[str] = []
    health: list[Health] = []
    health_due: bool = False
    created_at: float = 0
    ended_at: float | None = None

    @property
    def label(self) -> str:
        return self.id or "Next spec"

    @property
    def current(self) -> SpecTurn | None:
        return self.turns[-1] if self.turns and self.turns[-1].ended_at is None else None

    @property
    def sequence(self) -> int:
        """Of the next handoff."""
        return max((routed.sequence for routed in self.routed), default=0) + 1
