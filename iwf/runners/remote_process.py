"""An agent on a runner. Its output is copied to the files that a local one would write."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import Refusal
from ..host.process import LOST, Process, Stream
from ..host.watch import FileWatcher
from ..writing import write_whole
from . import protocol
from .link import GivenUp, Pending

if TYPE_CHECKING:
    from .remote_host import RemoteHost

_MOST_INLINE_BYTES = 16_000
_BYTES_OF_AN_EVENT = 100
"""In the transcript, where a flood of short lines takes many times its own size."""


class RemoteProcess(Process):
    def __init__(self, folder: Path, watcher: FileWatcher, host: "RemoteHost") -> None:
        super().__init__(folder, watcher, Path())
        self._host, self.link = host, host.link
        self._engine = host.engine
        self._launch, self.task_id = folder.name, folder.name.partition("-")[0]
        self._callback: Callable[[], None] | None = None
        self._released = 0
        self._stored = sum(self.sizes().values())
        self._status = self._number("exit")

    def localised(self, text: str) -> str:
        return self._host.mirrors.localised(self.task_id, text)

    def claim(self, machine_id: str) -> None:
        """A runner's own disk says whether it has started a launch, so only one may be asked."""
        owner = self.folder / "owner"
        if not owner.exists():
            write_whole(owner, machine_id.encode())
        elif owner.read_text() != machine_id:
            raise Refusal(
                f"Another machine under the name {self.link.name} may have started this agent.",
                "See that it has stopped there, then resume the task.",
            )

    def release(self, count: int) -> None:
        for number in range(self._released + 1, count + 1):
            self._engine.spawn(self._pass_on(number))
        self._released = max(count, self._released)

    def follow(self, callback: Callable[[], None]) -> None:
        self._callback = callback
        for stream in ("stdout", "stderr"):
            with suppress(FileNotFoundError):
                self._streams[stream] = self._open(self._following, stream, os.O_RDONLY)

    def unfollow(self) -> None:
        self._callback = None
        super().unfollow()

    @property
    def status(self) -> int | None:
        return self._status

    @property
    def heard_at(self) -> float:
        """An agent that cannot be heard is not known to be silent."""
        return (
            max(super().heard_at, self.link.connected_at) if self.link.online else time.monotonic()
        )

    def _keep_room(self, stream: Stream) -> None:
        """The runner keeps what cannot be stored here."""

    def environment(self) -> None:
        return None

    def sizes(self) -> dict[protocol.Stream, int]:
        return {stream: _size(self.folder / stream) for stream in protocol.STREAMS}

    @property
    def is_full(self) -> bool:
        return self._stored >= protocol.MAX_OUTPUT_BYTES

    def take(self, output: protocol.Output) -> None:
        """What is here already is dropped. After a gap, the runner sends it all again."""
        known = _size(path := self.folder / output.stream) - output.offset
        if self._status is None and not self.is_full and 0 <= known < len(output.data):
            with path.open("ab") as file:
                file.write(data := output.data[known:])
            self._stored += len(data) + _BYTES_OF_AN_EVENT * data.count(b"\n")
            if self._callback:
                self._callback()

    def is_complete(self, exit: protocol.Exit) -> bool:
        return self._status is None and all(
            size >= exit.sizes.get(stream, 0) for stream, size in self.sizes().items()
        )

    def end(self, status: int) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_whole(self.folder / "exit", b"%d" % status)
        self._status = status
        self._engine.changes.notify()
        if self._callback:
            self._callback()

    async def has_commands(self) -> bool:
        job = Pending(self.task_id, protocol.HasCommands(self._launch))
        with suppress(GivenUp, Refusal):
            return await self.link.call(job, bool, lambda: not self.link.online)
        return True

    async def stop(self) -> None:
        """A runner that is not waited for stops it when it is back."""
        await self.link.insist(
            protocol.Stop(self._launch),
            f"stop {self._launch}",
            lambda: self._status is not None or self._host.gives_up(self.task_id),
        )
        if self._status is None:
            self._status = LOST

    async def _pass_on(self, number: int) -> None:
        def done() -> bool:
            status = self.link.status
            has = status.inputs.get(self._launch, 0) if status else 0
            return has >= number or self._status is not None

        if not done() and (size := _size(file := self.folder / f"input-{number}")):
            data = file.read_bytes() if size <= _MOST_INLINE_BYTES else None
            order = protocol.Input(self._launch, number, data, self._host.attached(self.task_id))
            await self.link.insist(order, f"{self._launch} {number}", done)


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0
