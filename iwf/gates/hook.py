"""`iwf hook NAME`: Claude Code's event on standard input, and the answer on standard output.

Two of these run around tool calls, so each imports only what it needs.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROLE = "IVAN_AGENT_ROLE"
Event = dict[str, Any]
Reply = dict[str, Any]
_BLOCK = 2
"""With any other status, Claude Code goes ahead."""


def answer(args: list[str]) -> int:
    if len(args) != 1 or args[0] not in _HOOKS:
        print(f"iwf: Name one hook of: {', '.join(_HOOKS)}.", file=sys.stderr)
        return _BLOCK
    name, event = args[0], {}
    try:
        event = dict(json.load(sys.stdin.buffer))
        reply = _HOOKS[name](event)
    except Exception as error:  # a gate that cannot run has failed, whatever the cause
        print(f"iwf: The {name} hook could not run: {error}", file=sys.stderr)
        blocks = name == "write-guard" or (name == "stop" and not event.get("stop_hook_active"))
        return _BLOCK if blocks else 1
    if reply:
        print(json.dumps(reply))
    return 0


def _project(event: Event) -> Path:
    return Path(os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or ".").resolve()


def _write_guard(event: Event) -> Reply:
    from .edit import denials_of

    if not (denials := denials_of(_project(event), event)):
        return {}
    decision = {"permissionDecision": "deny", "permissionDecisionReason": "\n".join(denials)}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def _metrics(event: Event) -> Reply:
    from ..project.file import config_text
    from .metrics import Call, record

    # Importing the parser would double the time, and only a file with this word can say no.
    if "metrics" in (text := config_text(root := _project(event)) or ""):
        from ..project.config import parse_config

        if not parse_config(text).wants("metrics"):
            return {}
    agent = os.environ.get(ROLE) or event.get("agent_type", "")
    task = os.environ.get("IWF_TASK") or event.get("session_id", "")
    record(root, [Call(time.time(), event["tool_name"], agent, task, event.get("duration_ms"))])
    return {}


def _begin(event: Event) -> Reply:
    import asyncio

    from .turn import begin

    asyncio.run(begin(_project(event), event["session_id"]))
    return {}


def _stop(event: Event) -> Reply:
    import asyncio

    from .turn import stop

    return asyncio.run(stop(_project(event), event["session_id"]))


_HOOKS: dict[str, Callable[[Event], Reply]] = {
    "write-guard": _write_guard,
    "metrics": _metrics,
    "begin": _begin,
    "stop": _stop,
}
