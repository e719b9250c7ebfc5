"""Source text as lines of spans, with Pygments' classes and marks on the words that changed."""

import re
import threading
from collections.abc import Iterator
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import accumulate, islice, pairwise
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, get_all_lexers
from pygments.token import STANDARD_TYPES, Token
from pygments.util import ClassNotFound

MAX_COLOURED_CHARACTERS = 300_000
"""Pygments takes about half a second for this much. What lies beyond it is shown plain."""
MAX_MARKED_CHARACTERS = 600

Spans = list[tuple[str, str]]
_WORD = re.compile(r"\w+|\s+|.")


class Source:
    """A file's lines. It is lexed from its top, so that a hunk inside a string or a comment looks
    like one, but only as far as it is read.
    """

    def __init__(self, text: str, lexer: type[Lexer] | None) -> None:
        self.lines = text.split("\n")
        self.unterminated = bool(self.lines[-1])
        if not self.unterminated:
            self.lines.pop()
        self._lexed: list[Spans] = []
        self._rest = _lex(lexer(), text[:MAX_COLOURED_CHARACTERS]) if lexer else iter(())
        self._lock = threading.Lock()

    def spans(self, index: int) -> Spans:
        with self._lock:
            self._lexed += islice(self._rest, max(index + 1 - len(self._lexed), 0))
        line, lexed = self.lines[index], self._lexed[index : index + 1]
        # Some lexers drop or add characters, and a review must show the real ones.
        if lexed and "".join(text for _, text in lexed[0]) == line:
            return lexed[0]
        return [("", line)]


def _lex(lexer: Lexer, source: str) -> Iterator[Spans]:
    line: Spans = []
    for _, token, text in lexer.get_tokens_unprocessed(source + "\n"):
        while token not in STANDARD_TYPES:
            token = token.parent or Token
        name = "" if STANDARD_TYPES[token] in ("n", "p", "w", "o") else STANDARD_TYPES[token]
        for number, part in enumerate(text.split("\n")):
            if number:
                yield line
                line = []
            if line and line[-1][0] == name:
                line[-1] = (name, line[-1][1] + part)
            elif part:
                line.append((name, part))


@lru_cache(maxsize=256)
def lexer_named(language: str) -> type[Lexer] | None:
    try:
        return find_lexer_class_by_name(language)
    except ClassNotFound:
        return None


def lexer_for(path: str) -> type[Lexer] | None:
    name = PurePosixPath(path).name
    plain, patterns = _languages()
    language = plain.get(name) or plain.get(f"*{PurePosixPath(name).suffix}")
    matching = (found for pattern, found in patterns if fnmatchcase(name, pattern))
    return lexer_named(language or next(matching, ""))


@lru_cache(maxsize=1)
def _languages() -> tuple[dict[str, str], list[tuple[str, str]]]:
    """Pygments' own look-up by file name compiles a thousand patterns before its first answer."""
    plain: dict[str, str] = {}
    patterns = []
    for _, aliases, globs, _ in get_all_lexers(plugins=False):
        for glob in globs if aliases else ():
            if re.search(r"[*?\[]", glob.removeprefix("*.")):
                patterns.append((glob, aliases[0]))
            elif glob not in plain or glob[2:] in aliases:
                plain[glob] = aliases[0]
    return plain, patterns


def mark_words(old: Spans, new: Spans) -> tuple[Spans, Spans]:
    """Mark what differs between two lines, unless they have too little in common to compare."""
    before, after = ("".join(text for _, text in spans) for spans in (old, new))
    if max(len(before), len(after)) > MAX_MARKED_CHARACTERS:
        return old, new
    words = _WORD.findall(before), _WORD.findall(after)
    matcher = SequenceMatcher(None, *words, autojunk=False)
    if matcher.ratio() < 0.5:
        return old, new
    at_old, at_new = ([0, *accumulate(map(len, side))] for side in words)
    edits = [edit for tag, *edit in matcher.get_opcodes() if tag != "equal"]
    return (
        _mark(old, [range(at_old[a], at_old[b]) for a, b, _, _ in edits]),
        _mark(new, [range(at_new[a], at_new[b]) for _, _, a, b in edits]),
    )


def _mark(spans: Spans, changed: list[range]) -> Spans:
    edges = {edge for part in changed for edge in (part.start, part.stop)}
    marked, start = [], 0
    for name, text in spans:
        end = start + len(text)
        for a, b in pairwise(sorted({start, end, *(e for e in edges if start < e < end)})):
            inside = any(a in part for part in changed)
            marked.append((f"{name} changed" if inside else name, text[a - start : b - start]))
        start = end
    return marked
