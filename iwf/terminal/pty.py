"""A program on a pseudo-terminal, and the end of what it has printed."""

import asyncio
import os
import secrets
import signal
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..api.terminal import Printed
from ..engine.changes import Signal
from ..errors import Refusal, too_large
from ..host.environment import user_environment

KEPT_BYTES = 1_000_000
MAX_INPUT_BYTES = 2_000_000
_BURST_BYTES = 64_000
_PAUSE_SECONDS = 0.02
"""After a full burst. A flood then slows its own program, and not the server or the browser."""


class Pty(Signal):
    def __init__(
        self, argv: Sequence[str], folder: Path, env: Mapping[str, str], size: tuple[int, int]
    ) -> None:
        """`size` is rows and columns."""
        from ptyprocess import PtyProcess

        super().__init__()
        self.id = secrets.token_hex(8)
        self.status: int | None = None
        self._loop = asyncio.get_running_loop()
        self._kept = bytearray()
        self._unsent = bytearray()
        self._end = 0
        self._open = True
        looks = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "PWD": str(folder)}
        try:
            self._process = PtyProcess.spawn(
                list(argv),
                cwd=folder,
                env=user_environment() | looks | dict(env),
                dimensions=size,
                preexec_fn=_restore_signals,
            )
        except OSError as error:
            raise Refusal(
                f"{argv[0]} could not start: {error}.", "Check that it is installed."
            ) from None
        self._process.delayafterclose = 0
        self._fd: int = self._process.fd
        os.set_blocking(self._fd, False)
        self._listen()
        threading.Thread(target=self._await_exit, daemon=True).start()

    async def read(self, after: int, seconds: float) -> Printed:
        await self.until(lambda: self._end > after or self.status is not None, seconds)
        first = self._end - len(self._kept)
        # What is left of a line that was cut could be half an escape code.
        start = after - first if after >= first else self._kept.find(b"\n") + 1
        return Printed(bytes(self._kept[start:]), self._end, self.status)

    def write(self, data: bytes) -> None:
        if len(self._unsent) + len(data) > MAX_INPUT_BYTES:
            raise too_large("The input that waits", MAX_INPUT_BYTES, "Save it as a file instead.")
        if self._open:
            self._unsent += data
            self._loop.add_writer(self._fd, self._send)

    def resize(self, rows: int, columns: int) -> None:
        if self._open:
            self._process.setwinsize(rows, columns)

    def hang_up(self) -> None:
        """The kernel then sends SIGHUP to its programs."""
        if self._open:
            self._open = False
            self._loop.remove_reader(self._fd)
            self._loop.remove_writer(self._fd)
            self._process.fileobj.close()
            self._process.closed = True

    def _listen(self) -> None:
        if self._open:
            self._loop.add_reader(self._fd, self._receive)

    def _receive(self) -> None:
        before = self._end
        try:
            while self._end - before < _BURST_BYTES:
                if not (data := os.read(self._fd, _BURST_BYTES)):
                    raise EOFError
                self._kept += data
                self._end += len(data)
            self._loop.remove_reader(self._fd)
            self._loop.call_later(_PAUSE_SECONDS, self._listen)
        except BlockingIOError:
            pass
        except (OSError, EOFError):  # no program has it open any more
            self._loop.remove_reader(self._fd)
        del self._kept[:-KEPT_BYTES]
        self.notify()

    def _send(self) -> None:
        try:
            del self._unsent[: os.write(self._fd, self._unsent)]
        except BlockingIOError:
            return
        except OSError:
            self._unsent.clear()
        if not self._unsent:
            self._loop.remove_writer(self._fd)

    def _await_exit(self) -> None:
        status = os.waitstatus_to_exitcode(os.waitpid(self._process.pid, 0)[1])
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._ended, status if status >= 0 else 128 - status)

    def _ended(self, status: int) -> None:
        if self._open:
            self._receive()
        self.hang_up()
        self.status = status
        self.notify()


def _restore_signals() -> None:
    """Ignored signals are inherited: Python ignores SIGPIPE, and nohup or `&` add the others."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
