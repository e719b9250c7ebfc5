"""Agents that the user has set up and named."""

from typing import Annotated

from msgspec import Meta, Struct

from .agent_choice import AgentOptions
from .operation import Operation, about, operation

AgentName = Annotated[str, about("The saved agent's name.", min_length=1)]
HIDDEN = "••••••"
"""Stands for a secret on its way out. Sent back, it keeps the value."""


class AgentSetup(AgentOptions, kw_only=True):
    role: Annotated[str | None, about("Instructions for every task.", reads="stdin")] = None
    args: Annotated[list[str] | None, about("An extra argument for the CLI.")] = None
    env: Annotated[
        dict[str, str] | None, about("A variable. bw:ITEM#FIELD takes it from Bitwarden.")
    ] = None
    without: Annotated[list[str] | None, about("A variable of yours to leave out.")] = None
    folder: Annotated[str | None, about("Where it works, relative to the worktree.")] = None
    concurrency: Annotated[
        Annotated[int, Meta(ge=0, le=10_000)] | None, about("How many of its tasks work at once.")
    ] = None


class SavedAgent(AgentSetup, kw_only=True, forbid_unknown_fields=False):
    name: str


@operation("agent.add", "POST /agents")
class AddAgent(AgentSetup, Operation[SavedAgent]):
    """Save an agent under a name, for tasks to choose with --agent."""

    name: AgentName


@operation("agent.edit", "PATCH /agents/{name}")
class EditAgent(AgentSetup, Operation[SavedAgent]):
    """Change a saved agent. Empty text clears a field."""

    name: AgentName
    afresh: Annotated[bool, about("Clear whatever is not given.")] = False


@operation("agent.list", "GET /agents")
class ListAgents(Operation[list[SavedAgent]]):
    """List the saved agents, with their secrets masked."""


@operation("agent.remove", "DELETE /agents/{name}", confirm="Remove this saved agent?")
class RemoveAgent(Operation[SavedAgent]):
    """Remove a saved agent that no open task uses."""

    name: AgentName


class CommandPreview(Struct):
    command: Annotated[str, about("As a shell line, with its secrets masked.")]
    warnings: Annotated[list[str], about("What to know before it starts.")]


@operation("agent.preview", "POST /agent-preview")
class PreviewCommand(AgentSetup, Operation[CommandPreview]):
    """Show the command that a task with these options would run. Nothing is started."""

    agent: Annotated[str | None, about("A saved agent, which gives the defaults.")] = None
    workspace: Annotated[str | None, about("Whose defaults apply.", reads="workspace")] = None
