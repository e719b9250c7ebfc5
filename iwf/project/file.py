"""Where a project's files are. Reading them as text needs no parser to be imported."""

from pathlib import Path

from ..markup.text import read_file

CONFIG_FILE = ".claude/project-config.yaml"


def config_text(root: Path) -> str | None:
    return read_file(root / CONFIG_FILE) if (root / CONFIG_FILE).exists() else None


def own_files(root: Path, folder: str, glob: str) -> list[Path]:
    # A link in a cloned repository could put any of the user's files in a prompt.
    top, found = root.resolve(), (root / folder).glob(glob)
    return sorted(path for path in found if path.is_file() and path.resolve().is_relative_to(top))
