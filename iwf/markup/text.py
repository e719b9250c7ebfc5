"""A file's bytes as text."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import BinaryIO

from ..errors import missing, too_large
from ..text import decoded

MAX_FILE_BYTES = 2_000_000


def read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return read_stream(file, str(path))
    except OSError as error:
        raise missing(f"{path} cannot be read: {error.strerror}.", "Check the path.") from None


def read_stream(stream: BinaryIO, name: str) -> str:
    """A UTF-8 byte order mark is kept, for those who write the text back."""
    if len(data := stream.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
        raise too_large(name, MAX_FILE_BYTES, "Keep long texts in files of their own.")
    return "\ufeff" * data.startswith(BOM_UTF8) + decoded(data, name)
