"""Files as text and back, so that the bytes which were not edited stay as they were."""

import codecs
from difflib import SequenceMatcher

from ..errors import invalid

_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_NAMES = {"utf-8-sig": "UTF-8 with BOM", "latin-1": "Latin-1", "cp1252": "Windows-1252"}


def decode(content: bytes, wide: bool = True) -> tuple[str, str]:
    """The text without a byte order mark, and its encoding. Any bytes at all are Latin-1."""
    marked = _WIDE.get(content[:2]) if wide else None
    first = marked or ("utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8")
    for encoding in (first, "cp1252"):
        try:
            return content[2 if encoding == marked else 0 :].decode(encoding), encoding
        except UnicodeError:
            continue
    return content.decode("latin-1"), "latin-1"


def editable(content: bytes) -> str | None:
    """The text with LF for each line ending, or None if it is not text."""
    text, _ = decode(content)
    return None if "\0" in text else text.replace("\r\n", "\n")


def describe(content: bytes) -> str:
    text, encoding = decode(content)
    ending = "CRLF" if _usual_ending(text) == "\r\n" else "LF"
    return f"{_NAMES.get(encoding, encoding.upper())} · {ending}"


def rewrite(content: bytes, edited: str) -> bytes:
    """`edited` in the form of `content`. Each line that it keeps, keeps its own ending."""
    text, encoding = decode(content)
    usual = _usual_ending(text)
    *old, _ = text.split("\n")
    *new, last = edited.split("\n")
    endings = [usual] * len(new)
    if 0 < text.count("\r\n") < len(old):
        for at_old, at_new in _kept([line.removesuffix("\r") for line in old], new):
            endings[at_new] = "\r\n" if old[at_old].endswith("\r") else "\n"
    result = "".join(map(str.__add__, new, endings)) + last
    try:
        return (content[:2] if encoding in _WIDE.values() else b"") + result.encode(encoding)
    except UnicodeEncodeError as error:
        raise invalid(
            f"This file is in {_NAMES.get(encoding, encoding)}, which has no "
            f"{error.object[error.start]!r}.",
            "Remove that character, or convert the file first.",
        ) from None


def _usual_ending(text: str) -> str:
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def _kept(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Pairs each line with the one that it is or replaces. Only the middle is searched."""
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    middle = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    blocks = [(head + a, head + c, min(b - a, d - c)) for _, a, b, c, d in middle.get_opcodes()]
    blocks += [(0, 0, head), (len(old) - tail, len(new) - tail, tail)]
    return [(a + n, b + n) for a, b, size in blocks for n in range(size)]


def _shared_start(old: list[str], new: list[str]) -> int:
    most = min(len(old), len(new))
    return next((n for n in range(most) if old[n] != new[n]), most)
