"""Operations on the engine itself."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation
from .task import Task


class Changes(Struct):
    number: Annotated[int, about("Pass this as after to get what follows.")]
    reset: Annotated[bool, about("Forget what you knew: tasks holds them all.")]
    tasks: list[Task]
    removed: Annotated[list[str], about("The ids of deleted tasks.")]
    topics: Annotated[list[str], about("What else changed, such as workspaces.")]


@operation("changes.read", "GET /changes", command=False)
class ReadChanges(Operation[Changes]):
    """Read the numbered stream of changes. Each task comes once, as it is now."""

    after: Annotated[int, about("The number of the last reply.", ge=0)] = 0
    wait: Annotated[float, about("Seconds to wait for a change.", ge=0, le=300)] = 0
    task: Annotated[str | None, about("Leave out all other tasks.")] = None
    workspace: Annotated[str | None, about("Leave out other workspaces' tasks.")] = None


class Config(Struct):
    max_agents: int = 32


@operation("config.show", "GET /config")
class ShowConfig(Operation[Config]):
    """Show the settings that apply without a restart."""


@operation("config.set", "PATCH /config")
class SetConfig(Operation[Config]):
    """Change settings."""

    max_agents: Annotated[
        Annotated[int, about("", ge=1, le=10_000)] | None, about("How many agents work at once.")
    ] = None


@operation("server.stop", "POST /server/stop", command=False)
class StopServer(Operation[None]):
    """Stop the server. Agents go on unless `agents` is set."""

    agents: bool = False
