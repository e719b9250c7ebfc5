"""Workflows as files: the user's, a repository's, and the gallery's."""

from importlib.resources import files
from pathlib import Path

from ..api.workflow import MAX_FILE_BYTES
from ..errors import invalid, missing, too_large

SUFFIXES = (".yaml", ".yml", ".json")
_MAX_LISTED = 200


def read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decoded(file.read(MAX_FILE_BYTES + 1), str(path))
    except OSError as error:
        raise missing(f"{path} cannot be read: {error.strerror}.", "Check the path.") from None


def decoded(data: bytes, name: str) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise too_large(name, MAX_FILE_BYTES, "Keep long texts in files that the prompts name.")
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8")
    except UnicodeError as error:
        raise invalid(f"{name} is not UTF-8: {error}.", "Save it as UTF-8.") from None


def files_in(folder: Path) -> list[Path]:
    # No links: one in a cloned repository could put any of the user's files on the page.
    found = (p for p in folder.glob("*") if p.suffix in SUFFIXES and not p.is_symlink())
    return sorted(path for path in found if path.is_file())[:_MAX_LISTED]


def templates() -> list[Path]:
    return files_in(Path(str(files("iwf.assets") / "workflows")))
