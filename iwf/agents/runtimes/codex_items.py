"""Codex's items, as tool calls and their results."""

import re
import shlex
from contextlib import suppress

from ...api.events import Edit, ToolCall, ToolKind, ToolResult
from .dialogue import Json, text_of
from .tools import SUMMARY_CHARACTERS, describe, relative

_ACTIONS: dict[str, ToolKind] = {"read": "read", "listFiles": "search", "search": "search"}
_SHELLS = re.compile(r"(/usr)?(/local)?(/bin/)?(ba|z)?sh")


def tool_call(item: Json, worktree: str) -> ToolCall | None:
    call_id = str(item["id"])
    match item["type"]:
        case "commandExecution":
            call = command_call(call_id, item, worktree)
            kinds = {_ACTIONS.get(action["type"], "run") for action in item["commandActions"]}
            call.kind = kinds.pop() if len(kinds) == 1 else "run"
            return call
        case "fileChange":
            edits = [edit for change in item["changes"] for edit in _edits(change, worktree)]
            files = ", ".join(relative(path, worktree) for path in changed_paths(item))
            return ToolCall(call_id, "Edit", files[:SUMMARY_CHARACTERS], {}, "edit", edits)
        case "mcpToolCall" | "dynamicToolCall":
            name = f"mcp__{item['server']}__{item['tool']}" if "server" in item else item["tool"]
            return describe(call_id, str(name), {**(item["arguments"] or {})}, worktree)
        case "collabAgentToolCall":
            call = describe(call_id, str(item["tool"]), {"description": item["prompt"]}, worktree)
            call.kind = "agent"
            return call
        case "webSearch":
            return describe(call_id, "WebSearch", {"query": item["query"]}, worktree)
        case "imageView":
            return describe(call_id, "Read", {"path": item["path"]}, worktree)
    return None


def command_call(call_id: str, item: Json, worktree: str) -> ToolCall:
    """Codex wraps each command in a call of the shell, which only hides it."""
    command = str(item.get("command") or "")
    with suppress(ValueError):
        shell, flag, line = shlex.split(command)
        command = line if _SHELLS.fullmatch(shell) and flag in ("-c", "-lc") else command
    given = {"command": command}
    if item.get("cwd") not in (None, worktree):
        given["folder"] = relative(item["cwd"], worktree)
    call = describe(call_id, "Shell", given, worktree)
    call.kind = "run"
    return call


def tool_result(item: Json) -> ToolResult:
    status = item.get("status") or "completed"
    text = (
        item.get("aggregatedOutput")
        or (item.get("error") or {}).get("message")
        or text_of((item.get("result") or {}).get("content") or item.get("contentItems"))
        or ("" if status == "completed" else status)
    )
    return ToolResult(str(item["id"]), str(text), status != "completed")


def changed_paths(item: Json) -> list[str]:
    both = ((change["path"], change["kind"].get("move_path")) for change in item["changes"])
    return [str(path) for paths in both for path in paths if path]


def _edits(change: Json, worktree: str) -> list[Edit]:
    path, diff = relative(change["path"], worktree), str(change["diff"])
    match change["kind"]["type"]:
        case "add":
            return [Edit(path, "", diff)]
        case "delete":
            return [Edit(path, diff, "")]

    def side(hunk: str, sign: str) -> str:
        return "".join(f"{line[1:]}\n" for line in hunk.split("\n") if line[:1] in (" ", sign))

    hunks = re.split(r"^@@.*\n", diff, flags=re.MULTILINE)[1:]
    return [Edit(path, side(hunk, "-"), side(hunk, "+")) for hunk in hunks]
