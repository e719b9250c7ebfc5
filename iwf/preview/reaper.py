"""Ends a preview when its server is gone, however the server ended and whatever it ignores."""

import asyncio
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..host.process import Process
from ..host.watch import FileWatcher


@contextmanager
def reaped_with_server(marker: str) -> Iterator[None]:
    """A shell waits on a pipe that only the server holds, and starts Python only if it closes."""
    argv = ["/bin/sh", "-c", 'read _ || exec "$@"', "sh", sys.executable, "-P", "-m", __name__]
    quiet = subprocess.DEVNULL
    shell = subprocess.Popen(
        [*argv, marker], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    )
    # No `finally`: a wait that is cancelled means that the server is stopping.
    yield
    shell.communicate(b"\n")


async def _reap(marker: str) -> None:
    await Process(Path(marker), FileWatcher(), Path()).stop()


if __name__ == "__main__":
    asyncio.run(_reap(sys.argv[1]))
