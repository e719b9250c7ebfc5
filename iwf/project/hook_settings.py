"""iwf's entries in `.claude/settings.json`, put in and taken out among the user's own."""

import json
import re
from collections.abc import Collection
from typing import Any

import msgspec

from ..errors import invalid
from ..gates.loop import MAX_ROUNDS

SETTINGS_FILE = ".claude/settings.json"
Settings = dict[str, Any]
_CALL = 'sh "$CLAUDE_PROJECT_DIR/.claude/hooks/iwf" hook'
_OURS = re.compile(r'\.claude/hooks/iwf"? hook ([\w-]+)')
# Each with its event, the tools that it is for, and its time limit in seconds.
_HOOKS = {
    "begin": ("UserPromptSubmit", None, 120),
    "write-guard": ("PreToolUse", "Write|Edit|MultiEdit|NotebookEdit", 30),
    "metrics": ("PostToolUse", "*", 30),
    # Claude Code lets a turn end if this runs out, so it outlasts the commands' own limits.
    "stop": ("Stop", None, 4 * 3600),
}
HOOK_NAMES = list(_HOOKS)
# Claude Code would otherwise overrule the stop gate before the loop's own rules do.
_CAP = ("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", str(MAX_ROUNDS))


class _Group(msgspec.Struct):
    hooks: list[Settings] = []


class _Shape(msgspec.Struct):
    """The parts that iwf changes."""

    hooks: dict[str, list[_Group]] = {}
    env: Settings = {}


def with_hooks(text: str | None, left_out: Collection[str] = ()) -> str | None:
    """An entry that is there stays as it is, whatever the user has made of it."""
    settings = _read(text)
    present = {_name(hook) for group in _groups(settings) for hook in group.get("hooks", ())}
    for name, (event, matcher, seconds) in _HOOKS.items():
        if name not in present and name not in left_out:
            hook = {"type": "command", "command": f"{_CALL} {name}", "timeout": seconds}
            hook |= {"async": True} if name == "metrics" else {}  # the agent need not wait for it
            group = ({"matcher": matcher} if matcher else {}) | {"hooks": [hook]}
            settings.setdefault("hooks", {}).setdefault(event, []).append(group)
            if name == "stop":
                settings.setdefault("env", {}).setdefault(*_CAP)
    return _written(settings, text)


def without_hooks(text: str | None) -> str | None:
    """None if nothing else is in the file."""
    settings = _read(text)
    for event, groups in list(settings.get("hooks", {}).items()):
        for group in list(groups):
            for hook in list(filter(_name, group.get("hooks", ()))):
                group["hooks"].remove(hook)
                if not group["hooks"]:
                    groups.remove(group)
                    if not groups:
                        _drop(settings, "hooks", event)
    if _CAP in settings.get("env", {}).items():
        _drop(settings, "env", _CAP[0])
    return _written(settings, text)


def _drop(settings: Settings, section: str, key: str) -> None:
    del settings[section][key]
    if not settings[section]:
        del settings[section]


def _name(hook: dict[str, Any]) -> str | None:
    found = _OURS.search(str(hook.get("command")))
    return found[1] if found else None


def _groups(settings: Settings) -> list[Settings]:
    return [group for groups in settings.get("hooks", {}).values() for group in groups]


def _read(text: str | None) -> Settings:
    try:
        settings: Settings = json.loads((text or "").removeprefix("\ufeff").strip() or "{}")
        msgspec.convert(settings, _Shape)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        cause = f"{SETTINGS_FILE} cannot be read: {error}.".replace("$.", "")
        raise invalid(
            cause, "Mend it, then try again. JSON has no comments or last commas."
        ) from None
    return settings


def _written(settings: Settings, before: str | None) -> str | None:
    """With the indentation and the line ends that it had."""
    if settings == _read(before):
        return before
    if not settings:
        return None
    indent = re.search(r'^([ \t]+)"', before or "", re.MULTILINE)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    text = text.encode(errors="backslashreplace").decode()  # half a surrogate pair stays escaped
    return text.replace("\n", "\r\n") if "\r\n" in (before or "") else text
