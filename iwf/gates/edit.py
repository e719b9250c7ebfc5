"""Putting a call of Claude Code's Write, Edit, MultiEdit or NotebookEdit to the write guard."""

import os
from pathlib import Path
from typing import Any

from ..project.config import load_config
from ..project.file import CONFIG_FILE
from . import guard


def denials_of(project: Path, event: dict[str, Any]) -> list[str]:
    given = event["tool_input"]
    named = Path(event.get("cwd") or project, given.get("file_path") or given["notebook_path"])
    file = Path(os.path.realpath(named))
    # Claude Code may work in a worktree below the project, which is a checkout of its own.
    root = next((f for f in file.parents if f == project or (f / ".git").exists()), None)
    if not root:
        return []
    path = file.relative_to(root).as_posix()
    if path == CONFIG_FILE:
        return []  # so that one with a fault can be mended
    if not (config := load_config(root)).wants("write-guard"):
        return []
    if denial := guard.path_denial(config, path, event.get("agent_type") == guard.SCHEMA_AGENT):
        return [denial]
    if not guard.reads_text(config, path):
        return []
    before = file.read_text("utf-8", "replace") if file.is_file() else ""
    return guard.text_denials(config, path, before, _edited(before, given))


def _edited(text: str, given: dict[str, Any]) -> str:
    if "content" in given:
        return str(given["content"])
    for edit in given.get("edits") or [given]:
        old, new = (edit[name].replace("\r\n", "\n") for name in ("old_string", "new_string"))
        if old and old in text:
            text = text.replace(old, new, -1 if edit.get("replace_all") else 1)
        else:  # the tool matches more loosely, and may yet find its place
            text = f"{text}\n{new}"
    return text
