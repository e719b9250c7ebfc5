"""MCP, one message at a time."""

from typing import Annotated

from .operation import Operation, about, operation


@operation("mcp.exchange", "POST /mcp", for_agents=True, command=False)
class ExchangeMcp(Operation[str | None]):
    """Answer one MCP message, as `iwf mcp` does. A notification has no answer."""

    message: Annotated[str, about("A JSON-RPC message.")]
    folder: Annotated[str, about("The folder that relative paths start from.")] = "/"
