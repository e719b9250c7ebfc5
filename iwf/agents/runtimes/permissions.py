"""The four permission levels, which mean the same for every CLI."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from ...api.events import Question, ToolCall
from .dialogue import Dialogue
from .reading import places_read
from .tools import subject

# Whoever edits these can have commands run without asking.
_SETTINGS = {
    *(".git", ".husky", ".claude", ".codex", ".cursor", ".gemini", ".opencode", ".pi"),
    *(".githooks", ".pre-commit-config.yaml", ".lefthook", "lefthook.yml", ".lefthook.yml"),
    *(".mcp.json", "opencode.json", "opencode.jsonc"),
}
_TITLE_CHARACTERS = 200


def needs_no_asking(codec: Dialogue, call: ToolCall, paths: Sequence[str]) -> bool:
    """`paths` are all that the call touches."""
    if codec.runs_freely(call):
        return True
    if codec.level == "edits" and call.kind == "edit":
        return bool(paths) and all(_is_project_file(codec, path) for path in paths)
    return call.name.startswith(tuple(f"mcp__{name}__" for name in codec.own_servers))


def only_reads_the_project(codec: Dialogue, call: ToolCall, folder: str) -> bool:
    """For a command that runs in `folder`, on a CLI that asks about every one."""
    if call.kind != "run" or call.input.keys() - {"command", "folder", "timeout", "description"}:
        return False
    at_top = os.path.realpath(folder) == os.path.realpath(codec.worktree)
    places = places_read(str(call.input.get("command", "")), at_top)
    tops = (codec.worktree, *codec.readable)
    return places is not None and all(
        any(_within(codec, top, folder, place) is not None for top in tops) for place in places
    )


def _is_project_file(codec: Dialogue, path: str) -> bool:
    parts = _within(codec, codec.worktree, codec.cwd, path)
    return parts is not None and _SETTINGS.isdisjoint(map(str.lower, parts))


def _within(codec: Dialogue, top: str, cwd: str, path: str) -> list[str] | None:
    parts = _below(top, cwd, path)
    if parts is None or not codec.mirror or top != codec.worktree:
        return parts
    there = Path(cwd, path)
    unseen = any(there.is_relative_to(Path(top, name)) for name in codec.unmirrored)
    if unseen or ".." in there.parts or not there.is_relative_to(top):
        return None
    return _below(codec.mirror, codec.mirror, f"./{there.relative_to(top)}")


def _below(top: str, cwd: str, path: str) -> list[str] | None:
    """The names on the way from `top` to the path, or None if it may lead elsewhere."""
    if path.startswith(("~", "@", "=", "file:")) or "\0" in path:
        return None  # some tools expand these
    # Tools differ on whether `..` is applied before or after links.
    readings = (str(Path(cwd, path)), os.path.normpath(Path(cwd, path)))
    real, top = [Path(os.path.realpath(reading)) for reading in readings], os.path.realpath(top)
    if not all(one.is_relative_to(top) for one in real):
        return None
    return [part for one in real for part in one.relative_to(top).parts]


def permission(question_id: str, call: ToolCall, worktree: str) -> Question:
    """A request in which a person can read all of what they would allow."""
    about = subject(call.input, worktree) or call.summary
    text = f"Allow {call.name}: {about[:_TITLE_CHARACTERS]}" if about else f"Allow {call.name}?"
    rest = {k: v for k, v in call.input.items() if k not in ("description", "cwd") and v != about}
    if shown := call.input if rest else call.edits:
        detail = msgspec.json.format(msgspec.json.encode(shown)).decode()
    else:
        detail = about if len(about) > _TITLE_CHARACTERS else ""
    return Question(question_id, text, ["allow", "deny"], "permission", detail, edits=call.edits)


def plan_approval(question_id: str, plan: object) -> Question:
    return Question(question_id, "Carry out this plan?", ["allow", "deny"], "permission", str(plan))
