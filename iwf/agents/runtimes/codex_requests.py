"""What Codex asks of a person, and how each answer goes back."""

from typing import Any

from msgspec import Struct

from ...api.events import Question, ToolCall
from .codex_items import command_call
from .dialogue import Json
from .permissions import permission


class Request(Struct):
    id: Any
    allow: Json
    """The result if it is allowed. For questions, the answers so far."""
    deny: Json = {}
    open: list[str] = []
    """The ids of its questions that have no answer yet."""


def approval(
    request_id: Any, method: str, params: Json, item: ToolCall | None, worktree: str
) -> tuple[Request, ToolCall] | None:
    """`item` is the call that the request is about, if that has begun."""
    request = Request(request_id, {"decision": "accept"}, {"decision": "decline"})
    match method:
        case "item/commandExecution/requestApproval":
            call = command_call("", params, worktree)
            if params.get("kind") not in (None, "command"):  # such as input to a running one
                call.input["kind"] = params["kind"]
            for extra in ("networkApprovalContext", "additionalPermissions"):
                call.input |= {extra: params[extra]} if params.get(extra) else {}
        case "item/fileChange/requestApproval":
            call = item or ToolCall("", "Edit")
        case "item/permissions/requestApproval":
            call = ToolCall(
                "", "more access", str(params.get("reason") or ""), {**params["permissions"]}
            )
            request = Request(request_id, {"permissions": call.input}, {"permissions": {}})
        case "mcpServer/elicitation/request":
            given = (params.get("_meta") or {}).get("tool_params") or {}
            name, words = f"mcp__{params['serverName']}__", str(params.get("message") or "")
            call = ToolCall("", name, words, {"description": words, **given})
            request = Request(
                request_id, {"action": "accept", "content": {}}, {"action": "decline"}
            )
        case _:
            return None
    return request, call


def ask(request: Request, call: ToolCall, worktree: str) -> Question:
    request.open = [str(request.id)]
    return permission(str(request.id), call, worktree)


def questions(request_id: Any, params: Json) -> tuple[Request, list[Question]]:
    asked = [
        Question(
            f"{request_id}#{one['id']}",
            str(one["question"]),
            [str(option["label"]) for option in one.get("options") or ()],
        )
        for one in params["questions"]
    ]
    return Request(request_id, {"answers": {}}, open=[one.id for one in asked]), asked
