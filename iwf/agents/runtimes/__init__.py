"""The agent CLIs that iwf can drive."""

import dataclasses

from msgspec.structs import replace

from ...api.agent_choice import AgentChoice
from ...errors import invalid
from ...runners.choice import checked_runner
from ..codec import Invocation, Runtime, Start
from .acp import ACP
from .claude import CLAUDE
from .codex import CODEX
from .command import COMMAND
from .cursor import CURSOR
from .demo import DEMO
from .gemini import GEMINI
from .gentle_shell import GENTLE_SHELL
from .opencode import OPENCODE
from .pi import PI
from .programs import find_program as find_program
from .programs import path_for


def _with_its_node(runtime: Runtime) -> Runtime:
    def invocation(start: Start) -> Invocation:
        call = runtime.invocation(start)
        return replace(call, env=path_for(start.program, start.env) | call.env)

    return dataclasses.replace(runtime, invocation=invocation)


_CLIS = map(_with_its_node, (CLAUDE, CODEX, GEMINI, OPENCODE, PI, GENTLE_SHELL, CURSOR))
RUNTIMES = {runtime.name: runtime for runtime in (*_CLIS, ACP, COMMAND, DEMO)}
_TEXTS = ("command", "model", "effort", "profile")
MAX_ARGUMENT_BYTES = 100_000
"""Linux takes 128 KiB for one argument or variable."""


def runtime_named(name: str | None) -> Runtime:
    if name not in RUNTIMES:
        raise invalid(f"There is no runtime {name!r}.", f"Choose one of: {', '.join(RUNTIMES)}.")
    return RUNTIMES[name]


def checked_choice(choice: AgentChoice, default_runtime: str) -> AgentChoice:
    """The choice with its defaults filled in, or a refusal."""
    texts = {name: getattr(choice, name) or None for name in _TEXTS}
    for name, text in texts.items():
        if text and ("\0" in text or len(text.encode()) > MAX_ARGUMENT_BYTES):
            cause = f"The {name} holds a NUL or is over {MAX_ARGUMENT_BYTES:,} bytes."
            raise invalid(cause, "Shorten it; a long command can go in a script.")
    implied = "command" if choice.command else GENTLE_SHELL.name if choice.profile else None
    runtime = runtime_named(choice.runtime or implied or default_runtime)
    if choice.profile and "profile" not in runtime.can:
        raise invalid(f"{runtime.name} has no profiles.", "Leave out --runtime or --profile.")
    if "command" in runtime.can and not (choice.command or "").strip():
        raise invalid(f"The {runtime.name} runtime has no command.", "Give one with --command.")
    if "command" not in runtime.can and choice.command:
        raise invalid(f"{runtime.name} takes no command.", "Leave out --runtime or --command.")
    if choice.effort and runtime.efforts and choice.effort not in runtime.efforts:
        levels = ", ".join(runtime.efforts)
        raise invalid(f"{runtime.name} has no effort {choice.effort!r}.", f"Choose from: {levels}.")
    texts["runner"] = checked_runner(choice.runner)
    return replace(choice, **texts, runtime=runtime.name, permissions=choice.permissions or "edits")
