"""Describing a tool call in the same terms, whichever CLI made it."""

from typing import Literal

from ...api.events import Edit, Todo, Todos, ToolCall, ToolKind
from .dialogue import Json

_KINDS: dict[str, ToolKind] = {
    **dict.fromkeys(("read", "ls"), "read"),
    **dict.fromkeys(("write", "edit", "multiedit", "notebookedit"), "edit"),
    **dict.fromkeys(("bash", "powershell"), "run"),
    **dict.fromkeys(("grep", "glob", "find"), "search"),
    **dict.fromkeys(("webfetch", "websearch"), "fetch"),
    **dict.fromkeys(("agent", "task", "subagent_run"), "agent"),
    **dict.fromkeys(("askuserquestion", "question"), "ask"),
}
_PATHS = ("file_path", "filePath", "filepath", "notebook_path", "path")
_SUBJECTS = ("command", "pattern", *_PATHS, "url", "query", "description", "skill", "question")
_STATUSES: dict[str, Literal["in_progress", "completed"]] = {
    **dict.fromkeys(("in_progress", "inProgress"), "in_progress"),
    **dict.fromkeys(("completed", "cancelled"), "completed"),
}
SUMMARY_CHARACTERS = 300


def describe(call_id: str, name: str, given: Json, worktree: str) -> ToolCall:
    kind = _KINDS.get(name.lower(), "other")
    edits = edits_in(given, worktree) if kind == "edit" else []
    summary = subject(given, worktree)[:SUMMARY_CHARACTERS]
    return ToolCall(call_id, name, summary, given, kind, edits)


def subject(given: Json, worktree: str) -> str:
    """The argument that says most about a call."""
    for field in _SUBJECTS:
        if value := given.get(field):
            return relative(value, worktree) if field in _PATHS else str(value)
    return ""


def paths_in(given: Json) -> list[str]:
    return [str(given[field]) for field in _PATHS if given.get(field)]


def relative(path: object, worktree: str) -> str:
    return str(path).removeprefix(f"{worktree}/")


def edits_in(given: Json, worktree: str) -> list[Edit]:
    def first(change: Json, *fields: str) -> str:
        return str(next((change[field] for field in fields if field in change), ""))

    changes = given["edits"] if isinstance(given.get("edits"), list) else [given]
    return [
        Edit(
            relative(path, worktree),
            first(change, "old_string", "oldString", "oldText"),
            first(change, "new_string", "newString", "newText", "new_source", "content"),
        )
        for path in paths_in(given)[:1]
        for change in changes
        if isinstance(change, dict)
    ]


def todo(text: object, status: object) -> Todo:
    return Todo(str(text), _STATUSES.get(str(status), "pending"))


def todos(items: list[Json], text_field: str = "content") -> Todos:
    return Todos([todo(item[text_field], item.get("status")) for item in items])
