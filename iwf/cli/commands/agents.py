"""Printing saved agents, which have too many fields for a table of them all."""

import click
from msgspec.structs import asdict

from ...api.saved_agents import CommandPreview, ListAgents, SavedAgent
from ...client import Client
from ...settings import Settings
from ..display import describe, plain, show, table
from ..operations import command


@describe.register
def _saved_agent(agent: SavedAgent) -> str:
    fields = asdict(agent) | {
        "env": [f"{name}={value}" for name, value in (agent.env or {}).items()],
        "role": (agent.role or "").partition("\n")[0],
    }
    rows = [
        (f"  {name.replace('_', ' ')}", " ".join(value) if isinstance(value, list) else str(value))
        for name, value in fields.items()
        if value and name != "name"
    ]
    return f"{plain(agent.name)}\n{table(rows, header=False)}"


@describe.register
def _preview(preview: CommandPreview) -> str:
    return plain("\n".join([preview.command, *(f"# {line}" for line in preview.warnings)]))


@command
def list_agents(as_json: bool, yes: bool) -> None:
    """List the saved agents, with their secrets masked."""
    agents = Client(Settings()).call(ListAgents())
    if as_json or not agents:
        return show(agents, as_json)
    return click.echo("\n\n".join(map(describe, agents)))


COMMANDS = {"agent.list": list_agents}
