"""Serving iwf's operations to an MCP client."""

from ...settings import Settings
from ..operations import command


@command
def mcp(as_json: bool, yes: bool) -> None:
    """Offer iwf's operations to an MCP client, on standard input and output."""
    from ...tools.relay import relay

    relay(Settings())


COMMANDS = {"mcp": mcp}
