"""Gentle Shell: pi with Gentle AI's extensions, which report on their sub-agents."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from ...api.events import Subagent, Subagents
from ..codec import Invocation, Outcome, Start, home_path
from . import pi
from .dialogue import Json, parsed

_STATES: dict[str, Literal["queued", "running", "completed", "failed", "aborted"]] = {
    "queued": "queued",
    "completed": "completed",
    "cancelled": "aborted",
    **dict.fromkeys(("failed", "timed_out"), "failed"),
}


def _invocation(start: Start) -> Invocation:
    call = pi.invocation(start)
    call.env["GENTLE_SHELL_INTERACTIVE_HOST"] = "1"  # turns on its dialogs and its feed
    if home := start.env.get("GENTLE_PI_CONFIG_HOME"):  # which may come from iwf's settings
        call.env["GENTLE_PI_CONFIG_HOME"] = home
    return call


class GentleShellCodec(pi.PiCodec):
    subagents: list[Subagent] = []

    @property
    def in_background(self) -> bool:
        return any(agent.status in ("queued", "running") for agent in self.subagents)

    def _widget(self, request: Json) -> Iterator[Outcome]:
        if request.get("widgetKey") == "gentle-agents" and (lines := request.get("widgetLines")):
            latest = [_subagent(task["summary"]) for task in parsed(lines[0].encode())["tasks"]]
            # Up to 256 KiB come several times a second, of which little is news.
            if latest != self.subagents:
                self.subagents = latest
                yield Subagents(latest)


def _subagent(summary: Json) -> Subagent:
    name = ": ".join(str(summary[part]) for part in ("agent", "label") if summary.get(part))
    activity = str(summary.get("error") or summary.get("lastStep") or "")
    state = _STATES.get(summary["status"], "running")
    return Subagent(str(summary["id"]), name[:120], state, activity[:200])


GENTLE_SHELL = replace(
    pi.PI,
    name="gentle-shell",
    label="Gentle Shell",
    codec=GentleShellCodec,
    invocation=_invocation,
    program="gentle-shell",
    install="Install it with: npm install -g gentle-pi.",
    can=pi.PI.can | {"profile"},
    login="Run gentle-shell in a terminal and type /login.",
    own_paths=lambda env: [
        home_path(env, ".gentle-shell"),
        home_path(env, ".pi/gentle-ai", "GENTLE_PI_CONFIG_HOME"),
        *pi.PI.own_paths(env),
    ],
    caveats=dict.fromkeys(
        ("plan", "ask", "edits"),
        "Gentle Shell asks before it starts a sub-agent, but a sub-agent does not ask iwf.",
    ),
)
