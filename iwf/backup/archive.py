"""The backup's file: a zip with a manifest, the database, some folders, and git bundles."""

import os
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from ..errors import invalid
from ..settings import Settings

FORMAT = 1
DATABASE, MANIFEST, DOTENV = "iwf.db", "manifest.json", "settings.env"


class SavedRepository(Struct):
    path: str
    object_format: str
    checked_out: str
    refs: dict[str, str]
    snapshots: dict[str, str]
    """The files of each task's worktree, as a commit."""
    bundle: str | None = None
    """None if the remote has every commit."""
    remote_has: str | None = None
    """The commit whose history is left out, as every clone has it."""
    config: str | None = None
    """Only of a repository that is iwf's own."""


class Manifest(Struct):
    format: int
    home: str
    worktrees: str
    repositories: dict[str, SavedRepository]


class _Version(Struct):
    format: int


def folders(settings: Settings, rescued: dict[str, Path]) -> dict[str, Path]:
    """By their names in the archive. Keys, and raw output with its unmasked secrets, stay out."""
    return {
        "transcripts": settings.home / "transcripts",
        "attachments": settings.folder("ATTACHMENTS_DIR", "attachments"),
        "agents-files": settings.folder("AGENTS_FILES_DIR", "agents-files"),
        **{f"rescued/{workspace}": path for workspace, path in rescued.items()},
    }


def write(target: Path, staged: Path, sources: dict[str, Path]) -> None:
    """Pack what is in `staged` and in `sources`. The file appears whole or not at all."""
    files, partial = sorted(staged.iterdir()), staged / "archive"
    partial.touch(mode=0o600)
    with partial.open("wb") as file:
        options = {"compresslevel": 1, "strict_timestamps": False}
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, **options) as archive:  # type: ignore[call-overload]
            for path in files:
                packed = path.suffix == ".bundle"
                archive.write(path, path.name, zipfile.ZIP_STORED if packed else None)
            for name, folder in sources.items():
                # In this order a transcript's index is read before the lines that it counts.
                for path in sorted(folder.rglob("*")):
                    if (path.is_file() or path.is_dir()) and not path.is_symlink():
                        with suppress(FileNotFoundError):
                            archive.write(path, f"{name}/{_plain(path.relative_to(folder))}")
        file.flush()
        os.fsync(file.fileno())
    partial.rename(target)


def _plain(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


@contextmanager
def _reading(file: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            yield archive
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError),
        *(RuntimeError, ValueError, msgspec.DecodeError),
    ) as error:
        raise invalid(
            f"{file} is not a whole backup of iwf ({error}).",
            "Use another copy. Nothing was changed.",
        ) from None


def unpack(file: Path, folder: Path) -> Manifest:
    """Every member's checksum is verified on the way."""
    with _reading(file) as archive:
        text = archive.read(MANIFEST)
        if msgspec.json.decode(text, type=_Version).format > FORMAT:
            raise invalid(f"{file} was made by a newer iwf.", "Upgrade iwf. Nothing was changed.")
        archive.getinfo(DATABASE)
        needed, free = sum(m.file_size for m in archive.infolist()), shutil.disk_usage(folder).free
        if needed > free:
            cause = f"{file} holds {needed / 1e6:,.0f} MB, and {free / 1e6:,.0f} MB are free."
            raise invalid(cause, "Make room, or set IWF_HOME to a folder on another disk.")
        for member in archive.infolist():
            path = Path(archive.extract(member, folder))
            if member.external_attr >> 16 & stat.S_IXUSR:  # zipfile restores no modes
                path.chmod(path.stat().st_mode | stat.S_IXUSR)
        return msgspec.json.decode(text, type=Manifest)
