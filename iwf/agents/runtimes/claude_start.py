"""How Claude Code is started."""

from pathlib import Path

from ..codec import Invocation, Start

# `auto` is answered by the codec, since Claude's own bypass mode refuses to run as root.
_MODES = {"plan": "plan", "ask": "manual", "edits": "acceptEdits", "auto": "acceptEdits"}


def invocation(start: Start) -> Invocation:
    task = start.task
    options = {
        "input-format": "stream-json",
        "output-format": "stream-json",
        "permission-prompt-tool": "stdio",
        "permission-mode": _MODES[task.permissions or "edits"],
        "resume": task.conversation,
        "model": task.model,
        "effort": task.effort,
        "allowedTools": ",".join(f"mcp__{server.name}" for server in start.mcp_servers),
    }
    flags = ["-p", "--verbose", "--include-partial-messages", "--replay-user-messages"]
    flags += [f"--{name}={value}" for name, value in options.items() if value]
    flags += [f"--add-dir={folder}" for folder in start.readable]
    return Invocation([start.program, *flags, *start.arguments])


def skips_agents_md(start: Start) -> bool:
    """Claude reads AGENTS.md only where there is no CLAUDE.md, which may however import it."""
    cwd = Path(start.cwd)
    names = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
    own = [f / name for f in (cwd, *cwd.parents) for name in names if (f / name).is_file()]
    return bool(own) and not any(
        path.resolve().name == "AGENTS.md" or b"@AGENTS.md" in path.read_bytes() for path in own
    )
