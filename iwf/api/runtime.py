"""What the agent CLIs on this machine offer, and whether they work."""

from typing import Annotated, Literal

from msgspec import Struct

from .operation import Operation, about, operation


class Model(Struct):
    id: Annotated[str, about("What to give as a task's model.")]
    label: str
    efforts: Annotated[list[str], about("Its effort levels, if the CLI names them.")] = []
    default: bool = False


@operation("runtime.models", "GET /runtimes/{runtime}/models", progress="Asking the CLI")
class ListModels(Operation[list[Model]]):
    """List the models that an agent CLI offers."""

    runtime: Annotated[str, about("The agent CLI, such as codex.")]
    refresh: Annotated[bool, about("Ask again, even if it was asked in the last hour.")] = False


class Health(Struct):
    """One agent CLI, as iwf finds it."""

    runtime: str
    label: str
    state: Literal["ready", "logged_out", "broken", "missing"]
    path: str | None = None
    version: str | None = None
    problem: str | None = None
    remedy: str | None = None
    provider_keys: Annotated[list[str], about("The names of the API keys that it is given.")] = []


@operation("runtime.check", "GET /runtimes/{runtime}/health", progress="Asking the CLI")
class CheckRuntime(Operation[Health]):
    """Show an agent CLI's path, version and login, as the server sees them."""

    runtime: Annotated[str, about("The agent CLI, such as codex.")]
    refresh: Annotated[bool, about("Ask again, even if it was asked in the last hour.")] = False
