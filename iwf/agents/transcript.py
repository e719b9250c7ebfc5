"""A task's events: a file of JSON lines, and an index of where each line ends."""

import os
import time
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import msgspec

from ..api.events import Event
from ..engine.changes import Signal

PAGE_BYTES = 2_000_000
"""A page stops short of its limit at this size, though it always has one event."""

_ENTRY = 8
_encode = msgspec.json.Encoder().encode
_decode_lines = msgspec.json.Decoder(Event).decode_lines


class Transcript(Signal):
    def __init__(self, stem: Path) -> None:
        super().__init__()
        self._lines = stem.with_suffix(".jsonl")
        self._index = stem.with_suffix(".index")
        self._files: tuple[int, int] | None = None
        self.count = self._size = 0
        if self._index.exists() and self._lines.exists():
            self._set_count(self._index.stat().st_size // _ENTRY)
            # After a power cut the index can be ahead of the lines, or end in zeros.
            while self.count and not 0 < self._size <= self._lines.stat().st_size:
                self._set_count(self.count - 1)

    def append(self, events: Sequence[Event]) -> None:
        if not events:
            return
        now = round(time.time(), 3)
        for event in events:
            event.at = now
        lines = [_encode(event) + b"\n" for event in events]
        ends = array("Q", accumulate(map(len, lines), initial=self._size))[1:]
        lines_file, index_file = self._open()
        _write_at(lines_file, b"".join(lines), self._size)
        _write_at(index_file, ends.tobytes(), self.count * _ENTRY)
        self.count += len(events)
        self._size = ends[-1]
        self.notify()

    def truncate(self, count: int) -> None:
        """Drop the events after a checkpoint, which are about to be decoded again."""
        if self._index.exists():
            self._set_count(min(count, self.count))
            lines_file, index_file = self._open()
            os.ftruncate(index_file, self.count * _ENTRY)
            os.ftruncate(lines_file, self._size)

    def read(self, start: int, end: int, from_end: bool = False) -> tuple[int, list[Event]]:
        """A page of the events from `start` to `end`, and the number of its first."""
        start, end = max(start, 0), min(end, self.count)
        if start >= end:
            return min(start, self.count), []
        bounds = self._bounds(start, end)
        first, last = 0, end - start
        if from_end:
            first = min(bisect_left(bounds, bounds[-1] - PAGE_BYTES), last - 1)
        else:
            last = max(bisect_right(bounds, bounds[0] + PAGE_BYTES) - 1, 1)
        return start + first, _decode_lines(_read(self._lines, bounds[first], bounds[last]))

    def close(self) -> None:
        for descriptor in self._files or ():
            os.close(descriptor)
        self._files = None

    def delete(self) -> None:
        self.close()
        self._index.unlink(missing_ok=True)
        self._lines.unlink(missing_ok=True)

    def _bounds(self, start: int, end: int) -> "array[int]":
        ends = array("Q", _read(self._index, max(start - 1, 0) * _ENTRY, end * _ENTRY))
        return ends if start else array("Q", [0]) + ends

    def _set_count(self, count: int) -> None:
        self.count = count
        self._size = self._bounds(count, count)[-1]

    def _open(self) -> tuple[int, int]:
        if self._files is None:
            self._lines.parent.mkdir(exist_ok=True)
            flags = os.O_WRONLY | os.O_CREAT
            self._files = os.open(self._lines, flags, 0o600), os.open(self._index, flags, 0o600)
        return self._files


def _read(path: Path, start: int, end: int) -> bytes:
    with path.open("rb", buffering=0) as file:
        return os.pread(file.fileno(), end - start, start)


def _write_at(descriptor: int, data: bytes, offset: int) -> None:
    # A disk that fills up takes part of the data first, and says why only on the next call.
    while data:
        written = os.pwrite(descriptor, data, offset)
        data, offset = data[written:], offset + written
