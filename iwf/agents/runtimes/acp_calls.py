"""An ACP tool call, which arrives as a series of partial updates."""

from msgspec import Struct

from ...api.events import Edit, ToolCall, ToolKind, ToolResult
from . import tools
from .dialogue import Json, text_of

_KINDS: dict[str, tuple[ToolKind, str]] = {
    "read": ("read", "Read"),
    "edit": ("edit", "Edit"),
    "delete": ("edit", "Delete"),
    "move": ("edit", "Move"),
    "search": ("search", "Search"),
    "execute": ("run", "Shell"),
    "fetch": ("fetch", "Fetch"),
}


class Call(Struct):
    fields: Json = {}
    shown: bool = False

    def merge(self, update: Json) -> None:
        self.fields |= {name: value for name, value in update.items() if value is not None}

    @property
    def paths(self) -> list[str]:
        places = [*self.fields.get("locations", ()), *self._content("diff")]
        return [str(place["path"]) for place in places] + tools.paths_in(self._input)

    def describe(self, worktree: str) -> ToolCall:
        title, given = str(self.fields.get("title", "")), self._input
        kind, name = _KINDS.get(str(self.fields.get("kind")), ("other", ""))
        if not name and title.startswith("/"):  # a request for a folder outside the project
            name = "Access"
        edits = [
            Edit(
                tools.relative(diff["path"], worktree),
                str(diff.get("oldText") or ""),
                str(diff["newText"]),
            )
            for diff in self._content("diff")
        ]
        if kind == "edit":
            edits = edits or tools.edits_in(given, worktree)
        if kind == "run":
            given = {"command": title} | given
        summary = tools.subject(given, worktree) or (
            edits[0].path if edits else title if name else ""
        )
        summary = summary[: tools.SUMMARY_CHARACTERS]
        return ToolCall(
            str(self.fields["toolCallId"]), name or title or "Tool", summary, given, kind, edits
        )

    def result(self) -> ToolResult:
        text = text_of([part["content"] for part in self._content("content")])
        if not text and isinstance(raw := self.fields.get("rawOutput"), dict):
            text = "\n".join(value for value in raw.values() if isinstance(value, str))
        return ToolResult(
            str(self.fields["toolCallId"]), text, self.fields.get("status") != "completed"
        )

    @property
    def _input(self) -> Json:
        return given if isinstance(given := self.fields.get("rawInput"), dict) else {}

    def _content(self, kind: str) -> list[Json]:
        return [part for part in self.fields.get("content", ()) if part["type"] == kind]
