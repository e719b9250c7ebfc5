"""Best of N: several attempts at one prompt. `task.add` makes them, with `rival` or `attempts`."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation
from .screening import Advice
from .task import AGENT_FORMS, Task

AttemptId = Annotated[str, about("The id of any of the attempts.", min_length=1)]


class Attempt(Struct):
    task: Task
    reason: Annotated[str | None, about("What the judge says of it.")]


class Contest(Struct):
    id: str
    attempts: Annotated[list[Attempt], about("Best first: by checks, then size, then cost.")]
    kept: str | None
    judge: Advice | None
    judges_pick: str | None


@operation("attempts.show", "GET /attempts/{id}")
class ShowAttempts(Operation[Contest]):
    """Rank the attempts at a task: by checks, then by size and cost."""

    id: AttemptId


@operation(
    "attempts.keep",
    "POST /attempts/{id}/keep",
    confirm="Keep this attempt and discard the others? They can be restored.",
    progress="Discarding the others",
)
class KeepAttempt(Operation[Task]):
    """Keep one attempt and discard the rest. Tasks that wait for any of them follow this one."""

    id: Annotated[str, about("The id of the attempt to keep.", min_length=1)]


@operation("attempts.judge", "POST /attempts/{id}/judge")
class JudgeAttempts(Operation[Contest]):
    """Have an agent compare the attempts that are in review, and give its reasons."""

    id: AttemptId
    agent: Annotated[
        str | None, about(f"By default their judge, or the workspace's runtime: {AGENT_FORMS}.")
    ] = None
