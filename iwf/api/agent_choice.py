"""Which agent works on a task, and how."""

from typing import Annotated, Literal

from msgspec import Struct

from .operation import about

Permissions = Literal["plan", "ask", "edits", "auto"]


class AgentChoice(Struct, kw_only=True, forbid_unknown_fields=True):
    runtime: Annotated[str | None, about("The agent CLI; by default the workspace's.")] = None
    command: Annotated[str | None, about("A shell line to run as the agent.")] = None
    model: Annotated[str | None, about("The model; by default the CLI's own.")] = None
    effort: Annotated[str | None, about("How hard the model thinks, such as low or high.")] = None
    permissions: Annotated[
        Permissions | None, about("What the agent may do unasked; by default edits.")
    ] = None
