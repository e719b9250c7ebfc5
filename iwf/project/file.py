"""Where a project's configuration is. Reading it as text needs no parser to be imported."""

from pathlib import Path

from ..markup.text import read_file

CONFIG_FILE = ".claude/project-config.yaml"


def config_text(root: Path) -> str | None:
    return read_file(root / CONFIG_FILE) if (root / CONFIG_FILE).exists() else None
