"""A file's bytes as text."""

from pathlib import Path

from ..errors import invalid, missing, too_large

MAX_FILE_BYTES = 2_000_000


def read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decoded(file.read(MAX_FILE_BYTES + 1), str(path))
    except OSError as error:
        raise missing(f"{path} cannot be read: {error.strerror}.", "Check the path.") from None


def decoded(data: bytes, name: str) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise too_large(name, MAX_FILE_BYTES, "Keep long texts in files of their own.")
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8")
    except UnicodeError as error:
        raise invalid(f"{name} is not UTF-8: {error}.", "Save it as UTF-8.") from None
