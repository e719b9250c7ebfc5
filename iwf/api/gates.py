"""What the quality gates made of some changes."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation
from .risk import Risk
from .task import TaskId


class GateResult(Struct):
    gate: Annotated[str, about("Such as write-guard, schema, typecheck, lint, test or coverage.")]
    passed: bool
    summary: str
    output: Annotated[str, about("The end of what a failed command printed.")] = ""
    for_person: Annotated[bool, about("No change to the work would mend it.")] = False


class GateReport(Struct):
    results: list[GateResult] = []
    warnings: Annotated[list[str], about("Worth a reviewer's look; they block nothing.")] = []
    risk: Risk | None = None
    commit: Annotated[str | None, about("The head of the task that passed.")] = None
    round: Annotated[int, about("Of the check-and-fix loop, from 1; 0 outside it.")] = 0
    halted: Annotated[str | None, about("Why the loop gave up.")] = None

    @property
    def failures(self) -> list[GateResult]:
        return [result for result in self.results if not result.passed]


@operation("task.gates", "GET /tasks/{id}/gates", for_agents=True)
class ReadGates(Operation[GateReport]):
    """Show what the project's gates found when the task was last finished."""

    id: TaskId
