"""iwf's operations as the tools of an MCP server. It keeps nothing between two messages."""

import asyncio
from functools import cache
from typing import Any

import anyio
import msgspec
from mcp import types
from mcp.server.connection import Connection
from mcp.server.lowlevel import Server
from mcp.server.runner import serve_connection
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp.shared.message import SessionMessage
from mcp.types.version import LATEST_HANDSHAKE_VERSION, MODERN_PROTOCOL_VERSIONS

from .. import __version__
from ..api import declarations
from ..api.mcp import ExchangeMcp
from ..api.operation import Declaration, Gateway
from ..api.task import Task
from ..client.fields import completed
from ..errors import Refusal, invalid, missing

# Sign-in, secrets and the network are for a person to manage.
_GROUPS = {"task", "plan", "run", "workflow", "workspace", "agent", "runtime", "inbox", "queue"}
_GROUPS |= {"spec", "ops"}
# Every tool costs an agent tokens, so it gets these only if its task has the field.
_FOR_SOME = {"spec": "spec", "handoff": "spec", "ops": "ops"}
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


def _offered(declaration: Declaration, own_task: Task | None) -> bool:
    name = declaration.name
    group = name.partition(".")[0]
    public = declaration.command or name in _ALSO or group == "workflow"
    if own_task and group in _FOR_SOME and not getattr(own_task, _FOR_SOME[group]):
        return False
    return public and (
        declaration.for_agents if own_task else group in _GROUPS and name not in _AGENTS_ONLY
    )


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """Without references, which some models' tool calling cannot follow."""
    if isinstance(schema, list):
        return [_inlined(part, definitions) for part in schema]
    if not isinstance(schema, dict):
        return schema
    named = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else {}
    return {k: _inlined(v, definitions) for k, v in (named | schema).items() if k[0] != "$"}


@cache
def _tool(name: str, declaration: Declaration, for_agent: bool) -> types.Tool:
    whole = msgspec.json.schema(declaration.request)
    schema = _inlined(whole, whole["$defs"])
    del schema["title"], schema["description"]
    if for_agent and schema["properties"].pop("id", None):
        schema["required"].remove("id")
    hints = types.ToolAnnotations(
        read_only_hint=declaration.method == "GET",
        destructive_hint=bool(declaration.confirm) or declaration.name.endswith(".merge"),
    )
    return types.Tool(
        name=name, description=declaration.summary, input_schema=schema, annotations=hints
    )


def _brief(result: Any) -> Any:
    """Most fields of a task are unset, and each would cost an agent tokens."""
    if isinstance(result, list):
        return list(map(_brief, result))
    if not isinstance(result, Task):
        return result
    return {name: value for name, value in msgspec.structs.asdict(result).items() if value}


def _build_server(gateway: Gateway, own_task: Task | None, folder: str) -> Server[Any]:
    # The engine decides what a credential may do. This only keeps the list short and true.
    offered = {
        declaration.name.replace(".", "_").replace("-", "_"): declaration
        for declaration in declarations().values()
        if _offered(declaration, own_task)
    }

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(*one, bool(own_task)) for one in offered.items()])

    async def call(name: str, values: dict[str, Any]) -> Any:
        if not (declaration := offered.get(name)):
            raise missing(f"There is no tool {name[:80]!r} for you.", "See the list of tools.")
        if own_task and "id" in declaration.request.__struct_fields__:
            values = {"id": own_task.id} | values
        calling = gateway.call(declaration.parse(completed(declaration, values, folder)))
        # A wait ends with its caller. A change is carried through.
        return await (calling if declaration.method == "GET" else asyncio.shield(calling))

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result = await call(params.name, params.arguments or {})
        except Refusal as refusal:
            return types.CallToolResult(
                content=[types.TextContent(text=str(refusal))], is_error=True
            )
        result = _brief(result) if own_task else result
        text = result if isinstance(result, str) else msgspec.json.encode(result).decode()
        return types.CallToolResult(content=[types.TextContent(text=text)])

    return Server(
        "iwf",
        version=__version__,
        instructions=_FOR_AGENTS if own_task else _FOR_USERS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def answer(gateway: Gateway, own_task: Task | None, exchange: ExchangeMcp) -> str | None:
    try:
        request = types.jsonrpc_message_adapter.validate_json(exchange.message)
    except ValueError:
        raise invalid("That is not a JSON-RPC message.", "Send one as MCP describes.") from None
    if not isinstance(request, types.JSONRPCRequest):
        return None
    server = _build_server(gateway, own_task, exchange.folder)
    # Since 2026, each request names its version. Before, all were answered alike.
    meta = (request.params or {}).get("_meta")
    named = meta.get(types.PROTOCOL_VERSION_META_KEY) if isinstance(meta, dict) else None
    version = named if named in MODERN_PROTOCOL_VERSIONS else LATEST_HANDSHAKE_VERSION
    connection = Connection.from_envelope(version, None, None)
    asking, asked = anyio.create_memory_object_stream[SessionMessage | Exception](1)
    answering, answered = anyio.create_memory_object_stream[SessionMessage](1)
    with asking, answered:
        asking.send_nowait(SessionMessage(request))
        dispatcher: JSONRPCDispatcher[Any] = JSONRPCDispatcher(asked, answering)
        async with asyncio.TaskGroup() as group:
            group.create_task(
                serve_connection(server, dispatcher, connection=connection, lifespan_state=None)
            )
            reply = await answered.receive()
            asking.close()
    return reply.message.model_dump_json(by_alias=True, exclude_unset=True)
