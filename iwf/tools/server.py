"""iwf's operations as the tools of an MCP server."""

import asyncio
import os
from typing import Any

import msgspec
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from .. import __version__
from ..access.keys import AGENT_TOKEN
from ..api import declarations
from ..api.operation import Declaration
from ..client.fields import completed
from ..client.transport import RemoteGateway, Transport
from ..errors import Refusal, missing
from ..settings import Settings

# Sign-in, secrets and the network are for a person to manage.
_GROUPS = {"task", "plan", "run", "workflow", "workspace", "agent", "runtime", "inbox", "queue"}
_GROUPS |= {"spec", "ops"}
# Every tool costs an agent tokens, so it gets these only if its task has the variable.
_FOR_SOME = {"spec": "IWF_ROLE", "handoff": "IWF_ROLE", "ops": "IWF_OPS"}
_AGENTS_ONLY = ("task.ask", "ops.report")
_ALSO = {"task.log", "plan.propose", "run.wait"}
_FOR_USERS = (
    "iwf runs coding agents in parallel, each in a git worktree of its own. Add or propose tasks, "
    "follow and answer them, and run workflows. Merge or approve only when the user tells you to."
)
_FOR_AGENTS = (
    "You work on a task in iwf. You can read that task, ask its user a question, and propose "
    "further tasks, which stay drafts until the user accepts them."
)


def _offered(declaration: Declaration, as_agent: bool) -> bool:
    name = declaration.name
    group = name.partition(".")[0]
    public = declaration.command or name in _ALSO or group == "workflow"
    if as_agent and group in _FOR_SOME and _FOR_SOME[group] not in os.environ:
        return False
    return public and (
        declaration.for_agents if as_agent else group in _GROUPS and name not in _AGENTS_ONLY
    )


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """Without references, which some models' tool calling cannot follow."""
    if isinstance(schema, list):
        return [_inlined(part, definitions) for part in schema]
    if not isinstance(schema, dict):
        return schema
    named = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else {}
    return {k: _inlined(v, definitions) for k, v in (named | schema).items() if k[0] != "$"}


def _tool(name: str, declaration: Declaration, own_task: str | None) -> types.Tool:
    whole = msgspec.json.schema(declaration.request)
    schema = _inlined(whole, whole["$defs"])
    del schema["title"], schema["description"]
    if own_task and schema["properties"].pop("id", None):
        schema["required"].remove("id")
    hints = types.ToolAnnotations(
        read_only_hint=declaration.method == "GET",
        destructive_hint=bool(declaration.confirm) or declaration.name.endswith(".merge"),
    )
    return types.Tool(
        name=name, description=declaration.summary, input_schema=schema, annotations=hints
    )


def build_server(settings: Settings) -> Server[Any]:
    # The engine decides what a credential may do. This only keeps the list short and true.
    own_task = os.environ.get("IWF_TASK") if os.environ.get(AGENT_TOKEN) else None
    offered = {
        declaration.name.replace(".", "_").replace("-", "_"): declaration
        for declaration in declarations().values()
        if _offered(declaration, bool(own_task))
    }
    gateway = RemoteGateway(settings)

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(*entry, own_task) for entry in offered.items()])

    async def call(name: str, values: dict[str, Any]) -> Any:
        if not (declaration := offered.get(name)):
            raise missing(f"There is no tool {name[:80]!r} for you.", "See the list of tools.")
        if not own_task:
            await asyncio.to_thread(Transport(settings).server)
        elif "id" in declaration.request.__struct_fields__:
            values = {"id": own_task} | values
        return await gateway.call(declaration.parse(completed(declaration, values)))

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result = await call(params.name, params.arguments or {})
        except Refusal as refusal:
            return types.CallToolResult(
                content=[types.TextContent(text=str(refusal))], is_error=True
            )
        text = result if isinstance(result, str) else msgspec.json.encode(result).decode()
        return types.CallToolResult(content=[types.TextContent(text=text)])

    return Server(
        "iwf",
        version=__version__,
        instructions=_FOR_AGENTS if own_task else _FOR_USERS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def serve(settings: Settings) -> None:
    server = build_server(settings)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
