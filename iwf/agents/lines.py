"""Reading a growing stream as whole lines."""

from collections.abc import Callable

CHUNK_BYTES = 256 * 1024
MAX_LINE_BYTES = 64_000_000


class LineReader:
    def __init__(self, read: Callable[[int, int], bytes], offset: int) -> None:
        self._read = read
        self.offset = offset
        """Where the first line not yet returned begins."""
        self.behind = False
        self._partial = bytearray()

    def take(self, final: bool) -> list[bytes]:
        """The next lines. With `final`, nothing more is coming, so an unfinished one counts."""
        chunk = self._read(self.offset + len(self._partial), CHUNK_BYTES)
        self.behind = len(chunk) == CHUNK_BYTES
        if not chunk and not final:
            return []
        whole, newline, rest = chunk.rpartition(b"\n")
        lines = []
        if newline:
            self.offset += len(self._partial) + len(whole) + 1
            # Only on \n: JSON strings may hold other line separators raw.
            lines = b"".join((self._partial, whole)).split(b"\n")
            self._partial.clear()
        self._partial += rest
        if self._partial and ((final and not self.behind) or len(self._partial) > MAX_LINE_BYTES):
            self.offset += len(self._partial)
            lines.append(bytes(self._partial))
            self._partial.clear()
        return lines

    def tail(self, size: int) -> bytes:
        """The end of what has been taken."""
        start = max(self.offset - size, 0)
        return self._read(start, self.offset - start)
