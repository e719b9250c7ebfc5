"""A file's unified diff as numbered lines with Pygments' colours."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from pygments.lexers import find_lexer_class_for_filename
from pygments.token import STANDARD_TYPES, Token

from ..api.review import Hunks, Line

MAX_COLOURED_BYTES = 200_000
"""Pygments takes about a third of a second for this much. Larger files are shown plain."""

Spans = list[tuple[str, str]]
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")


def coloured_lines(path: str, patch: bytes, old: bytes, new: bytes, window: slice) -> Hunks:
    lines = list(parse(patch.decode(errors="replace")))
    name = PurePosixPath(path).name
    for line in lines[window]:
        source, number = (new, line.new) if line.new else (old, line.old)
        if number and len(source) <= MAX_COLOURED_BYTES:
            coloured = _colour(name, source)[number - 1 : number]
            # Some lexers drop or add characters, and a review must show the real ones.
            if coloured and "".join(text for _, text in coloured[0]) == line.spans[0][1]:
                line.spans = coloured[0]
    return Hunks(lines[window], len(lines))


def parse(patch: str) -> Iterator[Line]:
    old = new = None
    for row in patch.split("\n")[:-1]:
        text = [("", row[1:])]
        if header := _HUNK.match(row):
            old, new = map(int, header.groups())
            yield Line("hunk", None, None, [("", row)])
        elif old is None or new is None:
            continue
        elif row.startswith("+"):
            yield Line("added", None, new, text)
            new += 1
        elif row.startswith("-"):
            yield Line("removed", old, None, text)
            old += 1
        elif row.startswith("\\"):
            yield Line("note", None, None, [("", "No newline at end of file")])
        else:
            yield Line("same", old, new, text)
            old, new = old + 1, new + 1


@lru_cache(maxsize=16)
def _colour(name: str, source: bytes) -> list[Spans]:
    """The whole file is lexed, so that a hunk inside a string or a comment looks like one."""
    lexer = find_lexer_class_for_filename(name)
    if lexer is None:
        return []
    lines: list[Spans] = [[]]
    for _, token, text in lexer().get_tokens_unprocessed(source.decode(errors="replace") + "\n"):
        while token not in STANDARD_TYPES:
            token = token.parent or Token
        first, *rest = (
            [(STANDARD_TYPES[token], part)] if part else [] for part in text.split("\n")
        )
        lines[-1] += first
        lines += rest
    return lines
