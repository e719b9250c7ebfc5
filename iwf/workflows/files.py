"""Workflows as files: the user's, a repository's, and the gallery's."""

from importlib.resources import files
from pathlib import Path

SUFFIXES = (".yaml", ".yml", ".json")
_MAX_LISTED = 200


def files_in(folder: Path) -> list[Path]:
    # No links: one in a cloned repository could put any of the user's files on the page.
    found = (p for p in folder.glob("*") if p.suffix in SUFFIXES and not p.is_symlink())
    return sorted(path for path in found if path.is_file())[:_MAX_LISTED]


def templates() -> list[Path]:
    return files_in(Path(str(files("iwf.assets") / "workflows")))
