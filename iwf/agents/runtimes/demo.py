"""An agent that needs no account, for trying iwf out."""

import sys
from pathlib import Path

from ...host.local import slug
from ..codec import Invocation, Runtime, Start
from .claude import ClaudeCodec

_SCRIPT = Path(__file__).with_name("demo_agent.py")


def _invocation(start: Start) -> Invocation:
    name = f"{slug(start.task.title) or start.task.id}.md"
    return Invocation([start.program, "-I", "-S", str(_SCRIPT), name, start.task.title])


DEMO = Runtime(
    "demo",
    "Demo agent",
    ClaudeCodec,
    _invocation,
    program=sys.executable,
    can=frozenset({"messages", "questions", "resume"}),
)
