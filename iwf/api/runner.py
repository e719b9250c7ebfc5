"""Other machines that run tasks."""

from typing import Annotated, Literal

from msgspec import Struct

from .operation import Operation, about, operation
from .task import Task, TaskId

RunnerName = Annotated[str, about("The runner's name.", min_length=1)]


class Runner(Struct, kw_only=True):
    name: str
    state: Annotated[
        Literal["new", "online", "draining", "unreachable", "revoked"],
        about("It is new until it first connects."),
    ]
    trusted: Annotated[bool, about("The server may run its work before any review.")] = False
    host: str | None = None
    runtimes: list[str] = []
    labels: list[str] = []
    slots: Annotated[int, about("How many agents may work there at once.")] = 0
    busy: Annotated[int, about("How many do.")] = 0
    tasks: Annotated[list[str], about("The open tasks that it holds.")] = []
    cpus: int | None = None
    load: Annotated[float | None, about("Its load average over a minute.")] = None
    free_gb: float | None = None
    seen_at: Annotated[float | None, about("When it was last heard, by the server's clock.")] = None
    problems: Annotated[list[str], about("Each with its remedy.")] = []


class NewRunner(Struct):
    name: str
    token: Annotated[str, about("Shown only now.")]
    command: Annotated[str, about("The line to paste on the other machine.")]
    note: Annotated[str | None, about("What to do first, if anything.")] = None


@operation("runner.add", "POST /runners", progress="Starting the engine")
class AddRunner(Operation[NewRunner]):
    """Make a token for another machine, and the line that starts a runner there."""

    name: RunnerName


@operation("runner.list", "GET /runners")
class ListRunners(Operation[list[Runner]]):
    """List the runners, with their runtimes, labels, slots and load."""


@operation("runner.drain", "POST /runners/{name}/drain")
class DrainRunner(Operation[Runner]):
    """Give a runner no new tasks. Those that it holds go on."""

    name: RunnerName
    undo: Annotated[bool, about("Give it tasks again.")] = False


@operation("runner.trust", "POST /runners/{name}/trust")
class TrustRunner(Operation[Runner]):
    """Let the server build on a runner's work, and merge it by a rule, before any review."""

    name: RunnerName
    undo: Annotated[bool, about("Keep its work off the server again.")] = False


@operation(
    "runner.revoke",
    "DELETE /runners/{name}",
    confirm="Cut this runner off? Its agents are interrupted.",
)
class RevokeRunner(Operation[Runner]):
    """Cut a runner off at once. Its tasks keep the work that has reached the server."""

    name: RunnerName


@operation("task.move", "POST /tasks/{id}/move", progress="Moving")
class MoveTask(Operation[Task]):
    """Carry on with a task on another machine, from the files that have reached the server."""

    id: TaskId
    runner: Annotated[
        str | None, about("A runner, labels, any or local. By default, as the task asked.")
    ] = None
