"""The standing instructions that an agent gets besides its prompt."""

import os
from pathlib import Path

from ...text import decoded
from ..codec import Start

_PLAN_FIRST = (
    "Plan first. Read what you need, then present a plan and stop. "
    "Change no file until the user has approved it."
)
_MAX_BYTES = 1_000_000


def instructions(start: Start, agents_md: bool = False, plans: bool = False) -> str:
    """`agents_md` is for a CLI that skips that file, and `plans` for one with a planning mode."""
    parts = [*(_agents_files(start) if agents_md else ()), start.instructions]
    if start.task.permissions == "plan" and not plans:
        parts.append(_PLAN_FIRST)
    return "\n\n".join(filter(None, map(str.strip, parts)))


def _agents_files(start: Start) -> list[str]:
    """Each AGENTS.md from the top of the worktree down to the agent's folder."""
    top, cwd = Path(start.task.worktree or start.cwd).resolve(), Path(start.cwd).resolve()
    found = []
    for folder in (*reversed(cwd.parents), cwd):
        path = Path(os.path.realpath(folder / "AGENTS.md"))
        # Through a link, a sandboxed agent could have iwf read it a file that it cannot see.
        if folder.is_relative_to(top) and path.is_relative_to(top) and path.is_file():
            with path.open("rb") as file:
                text = decoded(file.read(_MAX_BYTES), str(path), errors="replace")
            name = folder.relative_to(top) / "AGENTS.md"
            found.append(f"# {name} of this project\n\n" + text.replace("\r\n", "\n"))
    return found
