"""Text as it arrives from files and from terminals."""

import json
import re

from .errors import invalid

ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


def decoded(data: bytes, what: str, errors: str = "strict") -> str:
    """UTF-8, or the Unicode encoding that a byte order mark names. The mark is dropped."""
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeError as error:
        raise invalid(f"{what} is not UTF-8: {error}.", "Save it as UTF-8.") from None
