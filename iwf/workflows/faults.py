"""Collecting the faults of one file, each with its place."""

from collections.abc import Collection
from difflib import get_close_matches
from itertools import islice
from typing import Literal

from ..api.workflow import Fault
from ..markup.tree import Node, Unreadable

Path = tuple[str | int, ...]
_MAX_GUESSES = 50


class Faults:
    def __init__(self) -> None:
        self.found: dict[Fault, None] = {}
        self.nodes: dict[Path, Node] = {}
        self.flawed: set[Path] = set()
        """Values that could not be read. Nothing more is said about them."""
        self._guesses = 0

    def error(self, path: Path, message: str, suggestion: str, at: Node | None = None) -> None:
        self._add("error", path, message, suggestion, at)

    def warn(self, path: Path, message: str, suggestion: str, at: Node | None = None) -> None:
        self._add("warning", path, message, suggestion, at)

    def guess(self, word: str, known: Collection[str], otherwise: str = "") -> str:
        """A suggestion for a word that is not among the known ones."""
        # Guessing costs time for each known word, and a generated file can have thousands wrong.
        self._guesses += 1
        if self._guesses <= _MAX_GUESSES:
            lower = {name.lower(): name for name in known}
            if close := get_close_matches(word.lower()[:100], lower, 1, 0.7):
                return f"Did you mean {lower[close[0]]}?"
        more = ", …" if len(known) > 12 else "."
        return otherwise or f"Use one of: {', '.join(islice(known, 12))}{more}"

    def in_order(self) -> list[Fault]:
        return sorted(self.found, key=lambda fault: (fault.line, fault.column))

    def _add(
        self,
        severity: Literal["error", "warning"],
        path: Path,
        message: str,
        suggestion: str,
        at: Node | None,
    ) -> None:
        if path not in self.flawed:
            node = at or next(
                self.nodes[path[:end]]
                for end in range(len(path), -1, -1)
                if path[:end] in self.nodes
            )
            self.found[Fault(severity, node.line, node.column, message, suggestion, path)] = None


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


def fault_of(error: Unreadable) -> Fault:
    return Fault("error", error.line, error.column, error.message, error.suggestion)
