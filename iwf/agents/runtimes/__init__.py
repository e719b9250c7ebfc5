"""The agent CLIs that iwf can drive."""

import os
import shutil
from pathlib import Path

from msgspec.structs import replace

from ...api.agent_choice import AgentChoice
from ...errors import Refusal, invalid
from ...host.environment import user_environment
from ...settings import Settings
from ..codec import Runtime
from .claude import CLAUDE
from .command import COMMAND
from .demo import DEMO

RUNTIMES = {runtime.name: runtime for runtime in (CLAUDE, COMMAND, DEMO)}
MAX_ARGUMENT_BYTES = 100_000
"""Linux takes 128 KiB for one argument or variable."""


def runtime_named(name: str | None) -> Runtime:
    if name not in RUNTIMES:
        raise invalid(f"There is no runtime {name!r}.", f"Choose one of: {', '.join(RUNTIMES)}.")
    return RUNTIMES[name]


def checked_choice(choice: AgentChoice, default_runtime: str) -> AgentChoice:
    """The choice with its defaults filled in, or a refusal."""
    texts = {name: getattr(choice, name) or None for name in ("command", "model", "effort")}
    for name, text in texts.items():
        if text and ("\0" in text or len(text.encode()) > MAX_ARGUMENT_BYTES):
            cause = f"The {name} holds a NUL or is over {MAX_ARGUMENT_BYTES:,} bytes."
            raise invalid(cause, "Shorten it; a long command can go in a script.")
    runtime = runtime_named(choice.runtime or ("command" if choice.command else default_runtime))
    if runtime is COMMAND and not (choice.command or "").strip():
        raise invalid("The command runtime has no command.", "Give one with --command.")
    if runtime is not COMMAND and choice.command:
        raise invalid(f"{runtime.name} takes no command.", "Leave out --runtime or --command.")
    if choice.effort and runtime.efforts and choice.effort not in runtime.efforts:
        levels = ", ".join(runtime.efforts)
        raise invalid(f"{runtime.name} has no effort {choice.effort!r}.", f"Choose from: {levels}.")
    return replace(choice, **texts, runtime=runtime.name, permissions=choice.permissions or "edits")


def find_program(runtime: Runtime, settings: Settings) -> str:
    setting = f"{runtime.name.upper().replace('-', '_')}_BIN"
    chosen = settings.get(setting)
    path = user_environment().get("PATH", os.defpath)
    if found := shutil.which(os.path.expanduser(chosen or runtime.program), path=path):  # noqa: PTH111
        return str(Path(found).absolute())
    if chosen:
        raise Refusal(
            f"IWF_{setting} names {chosen}, which is not a program.",
            "Correct or unset it, and restart iwf.",
        )
    raise Refusal(
        f"The program {runtime.program} was not found in {path}.",
        f"{runtime.install} Or set IWF_{setting} to its path, and restart iwf.",
    )
