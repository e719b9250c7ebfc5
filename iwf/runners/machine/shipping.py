"""Sending one agent's output to the server. Its files stay until the launch is closed."""

import asyncio
import os
from contextlib import suppress

from ...api.agent_choice import Limits
from ...host.process import Process
from ...writing import write_whole
from .. import protocol
from ..protocol import MAX_OUTPUT_BYTES, STREAMS, Stream
from .blanking import blanked, own_keys
from .uplink import Uplink

_MOST_OUTPUT_FILE_BYTES = 8_000_001
_TOO_MUCH = (
    f"Stopped at the limit of {MAX_OUTPUT_BYTES / 1e6:g} MB of output on a runner. "
    "The work is kept. Resume it to go on."
)


class Shipment:
    def __init__(self, process: Process, uplink: Uplink, sizes: dict[Stream, int]) -> None:
        self.process, self._uplink = process, uplink
        self.id = process.folder.name
        self.task_id = self.id.partition("-")[0]
        self.limits = Limits()
        self.inputs = 0
        self._sent = dict.fromkeys(STREAMS, 0) | sizes
        self._keys = own_keys()
        self._swept = self._exit_sent = self._unwanted = False
        self._last_beat: tuple[dict[Stream, int], bool] | None = None
        self._stirred = asyncio.Event()
        process.follow(self._stirred.set)
        self._release()
        self._shipping = asyncio.create_task(self._ship())

    @property
    def over(self) -> bool:
        return self._swept

    def feed(self, number: int, data: bytes) -> None:
        if number > self.inputs and not self.over:
            write_whole(self.process.folder / f"input-{number}", data)
            self._release()

    def compare(self, progress: protocol.Progress) -> None:
        """If the server has stood still for a whole beat, the engine has lost what it lacks."""
        sizes, self._unwanted = progress.sizes, self._unwanted or progress.full
        if progress.full or self._last_beat == (sizes, True):
            self._sent, self._exit_sent = dict(sizes), False
            self._stirred.set()
        self._last_beat = (sizes, self._exit_sent or sizes != self._sent)

    async def stop(self, limit: str | None = None) -> None:
        if limit:
            with suppress(OSError):
                write_whole(self.process.folder / "limit", limit.encode())
        if not self._swept:
            await self.process.stop()
            self._swept = True
        self._stirred.set()

    def close(self) -> None:
        self._shipping.cancel()
        self.process.unfollow()

    def _release(self) -> None:
        while (self.process.folder / f"input-{self.inputs + 1}").exists():
            self.inputs += 1
        self.process.release(self.inputs)

    async def _ship(self) -> None:
        while True:
            self._stirred.clear()
            if not self._swept and (self._unwanted or self._has_flooded()):
                await self.stop(_TOO_MUCH)
            ended, moved = self._swept, False
            for stream in STREAMS if ended else STREAMS[:2]:
                sent = self._sent  # which `compare` may replace meanwhile
                if not self._unwanted and (data := self._next(stream, sent[stream], ended)):
                    await self._uplink.report(protocol.Output(self.id, stream, sent[stream], data))
                    sent[stream] += len(data)
                    moved = True
            if moved:
                continue
            if not ended and self.process.status is not None:
                await self.stop()
            elif ended and not self._exit_sent:
                await self._uplink.report(self._exit())
                self._exit_sent = True
            await self._stirred.wait()

    def _has_flooded(self) -> bool:
        return any(self.process.read(s, MAX_OUTPUT_BYTES, 1) for s in ("stdout", "stderr"))

    def _exit(self) -> protocol.Exit:
        file, status = self.process.folder / "limit", self.process.status
        limit = file.read_text(errors="replace")[:4000] if file.is_file() else None
        limit = limit or (_TOO_MUCH if self._unwanted else None)  # it had ended by itself
        known = status if status is not None and 0 <= status <= 255 else -1
        return protocol.Exit(self.id, known, dict(self._sent), limit, self.process.lacked_room)

    def _next(self, stream: Stream, offset: int, ended: bool) -> bytes:
        size, margin = self._uplink.chunk_bytes, max(map(len, self._keys), default=0)
        before = min(offset, margin)
        data = blanked(self._read(stream, offset - before, before + size + margin), self._keys)
        chunk = data[before : before + size]
        # A line that is still being written may end in the first half of a key.
        is_whole = ended or len(data) == before + size + margin
        return chunk if is_whole else chunk[: chunk.rfind(b"\n") + 1]

    def _read(self, stream: Stream, offset: int, size: int) -> bytes:
        if stream != "output":
            return self.process.read(stream, offset, size)
        file = self.process.folder / stream
        if offset >= _MOST_OUTPUT_FILE_BYTES or file.is_symlink() or not file.is_file():
            return b""
        with suppress(OSError), file.open("rb") as opened:
            return os.pread(opened.fileno(), size, offset)
        return b""
