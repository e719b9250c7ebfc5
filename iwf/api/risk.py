"""How risky a task's changes are, and what a workspace does about that by itself."""

from typing import Annotated, Literal

from msgspec import Struct, field

from .operation import Operation, about, operation
from .task import AGENT_FORMS, TaskId
from .workspace import WorkspaceName

Level = Literal["LOW", "MEDIUM", "HIGH", "CRITICAL"]
AutoMerge = Literal["off", "LOW", "MEDIUM"]
Patterns = Annotated[list[Annotated[str, about("", max_length=500)]], about("", max_length=200)]
Lines = Annotated[int, about("", ge=1)]

_CRITICAL = r"schema/ auth payment stripe secrets \.env wrangler\.toml deploy migration"
_HIGH = r"handler route api/ \.sql calculator engine"
_MEDIUM = r"^src/.*new config\. \.config test"


class Reason(Struct):
    level: Level
    text: str
    paths: list[str] = []


class Risk(Struct):
    level: Annotated[Level | None, about("Null if there are no changes.")]
    reasons: Annotated[list[Reason], about("The gravest first.")]


@operation("task.risk", "GET /tasks/{id}/risk", for_agents=True)
class ReadRisk(Operation[Risk]):
    """Class a task's whole diff as LOW, MEDIUM, HIGH or CRITICAL, with the reasons."""

    id: TaskId


class Rules(Struct):
    """A pattern is a regular expression, sought anywhere in a path and in any case."""

    critical: list[str] = field(default_factory=_CRITICAL.split)
    high: list[str] = field(default_factory=_HIGH.split)
    medium: list[str] = field(default_factory=_MEDIUM.split)
    medium_lines: int = 500
    high_lines: int = 1000
    auto_merge: AutoMerge = "off"
    reviewer: str = ""


@operation("rules.show", "GET /rules")
class ShowRules(Operation[Rules]):
    """Show a workspace's risk patterns, its merge rule and its reviewer agent."""

    workspace: Annotated[str | None, about("A name or a path.", reads="here")] = None


@operation("rules.set", "PATCH /rules")
class SetRules(Operation[Rules]):
    """Change a workspace's rules. Patterns replace those of their class; '' leaves it none."""

    workspace: Annotated[WorkspaceName | None, about("A name or a path.", reads="here")] = None
    critical: Annotated[Patterns | None, about("A pattern of CRITICAL paths.")] = None
    high: Annotated[Patterns | None, about("A pattern of HIGH paths.")] = None
    medium: Annotated[Patterns | None, about("A pattern of MEDIUM paths.")] = None
    medium_lines: Annotated[Lines | None, about("More changed lines are at least MEDIUM.")] = None
    high_lines: Annotated[Lines | None, about("More changed lines are at least HIGH.")] = None
    auto_merge: Annotated[
        AutoMerge | None, about("Merge unasked when checks pass and risk is at most this.")
    ] = None
    reviewer: Annotated[
        str | None, about(f"Who comments on finished tasks: {AGENT_FORMS}; '' for nobody.")
    ] = None
    reset: Annotated[bool, about("Start from the default rules.")] = False
