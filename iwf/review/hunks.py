"""Two versions of a file as numbered lines: what changed, some context, and gaps for the rest."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal, NamedTuple

from ..api.review import Hunks, Line
from ..files.text import decode
from ..git.diff import Change
from .colour import MAX_COLOURED_CHARACTERS, Source, lexer_for, lexer_named, mark_words

CONTEXT = 3
_HEADING_LINES = 200
_HEADING = re.compile(r"[A-Za-z_$#]|\s+(async def|def|fn|pub fn|func|function|class) ")


class _Run(NamedTuple):
    """Lines of one kind, from these indices on. `paired` of them have one on the other side."""

    kind: Literal["gap", "same", "added", "removed", "note"]
    old: int
    new: int
    length: int
    paired: int = 0

    @property
    def rows(self) -> int:
        return min(self.length, 1) if self.kind == "gap" else self.length


def source(path: str, content: bytes) -> Source:
    read = _source if len(content) <= MAX_COLOURED_CHARACTERS else _source.__wrapped__
    return read(path, content)


@lru_cache(maxsize=8)
def _source(path: str, content: bytes) -> Source:
    # Split as git does, whatever the encoding, so that its line numbers hold.
    return Source(decode(content, wide=False)[0], lexer_for(path))


def hunks(old: Source, new: Source, changes: list[Change], start: int, limit: int) -> Hunks:
    lines: list[Line] = []
    total = 0
    for run in _runs(old, new, changes):
        wanted = range(max(start - total, 0), min(start + limit - total, run.rows))
        lines += (_line(old, new, run, offset) for offset in wanted)
        total += run.rows
    return Hunks(lines, total)


def passage_hunks(path: str, before: str, after: str, limit: int) -> Hunks:
    """The same for two pieces of text that git does not have."""
    lexer = lexer_for(path)
    old, new = (Source(text and text.removesuffix("\n") + "\n", lexer) for text in (before, after))
    opcodes = SequenceMatcher(None, old.lines, new.lines).get_opcodes()
    changes = [Change(range(a, b), range(c, d)) for tag, a, b, c, d in opcodes if tag != "equal"]
    return hunks(old, new, changes, 0, limit)


def unchanged(file: Source, start: int, limit: int) -> list[Line]:
    indices = range(len(file.lines))[start : start + limit]
    return [Line("same", None, index + 1, file.spans(index)) for index in indices]


def code_block(language: str, text: str) -> list[Line]:
    block = Source(text, lexer_named(language.lower()))
    return unchanged(block, 0, len(block.lines))


def _runs(old: Source, new: Source, changes: list[Change]) -> Iterator[_Run]:
    old_at = new_at = 0
    for number, (removed, added) in enumerate(changes):
        yield from _between(old_at, new_at, added.start - new_at, bool(number), True)
        paired = min(len(removed), len(added))
        yield _Run("removed", removed.start, added.start, len(removed), paired)
        if removed and removed.stop == len(old.lines) and old.unterminated:
            yield _Run("note", 0, 0, 1)
        yield _Run("added", removed.start, added.start, len(added), paired)
        if added and added.stop == len(new.lines) and new.unterminated:
            yield _Run("note", 0, 0, 1)
        old_at, new_at = removed.stop, added.stop
    if changes:
        yield from _between(old_at, new_at, len(new.lines) - new_at, True, False)


def _between(old: int, new: int, count: int, follows: bool, precedes: bool) -> Iterator[_Run]:
    head, tail = CONTEXT * follows, CONTEXT * precedes
    hidden = count - head - tail
    if hidden < 2:
        yield _Run("same", old, new, count)
        return
    yield _Run("same", old, new, head)
    yield _Run("gap", old + head, new + head, hidden)
    yield _Run("same", old + count - tail, new + count - tail, tail)


def _line(old: Source, new: Source, run: _Run, offset: int) -> Line:
    before, after = run.old + offset, run.new + offset
    match run.kind:
        case "note":
            return Line("note", None, None, [("", "No newline at end of file")])
        case "gap":
            heading = _heading(new.lines, after, after + run.length)
            return Line("gap", before + 1, after + 1, [("", heading)], run.length)
        case "same":
            return Line("same", before + 1, after + 1, new.spans(after))
    marked = mark_words(old.spans(before), new.spans(after)) if offset < run.paired else None
    if run.kind == "removed":
        return Line("removed", before + 1, None, marked[0] if marked else old.spans(before))
    return Line("added", None, after + 1, marked[1] if marked else new.spans(after))


def _heading(lines: list[str], start: int, end: int) -> str:
    """The hidden line that the next hunk seems to belong to."""
    hidden = lines[max(start, end - _HEADING_LINES) : end] if end < len(lines) else []
    return next((line.strip()[:100] for line in reversed(hidden) if _HEADING.match(line)), "")
