"""Serving iwf's operations to an MCP client."""

import gc

from ...settings import Settings
from ..operations import command


@command
def mcp(as_json: bool, yes: bool) -> None:
    """Offer iwf's operations to an MCP client, on standard input and output."""
    gc.disable()  # importing the SDK makes next to no garbage, and every agent waits for it
    import asyncio

    from ...planning.tool_server import serve

    gc.freeze()
    gc.enable()
    asyncio.run(serve(Settings()))


COMMANDS = {"mcp": mcp}
