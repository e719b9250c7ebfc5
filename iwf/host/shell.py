"""Running one shell line to its end, and leaving none of its processes behind."""

import asyncio
import codecs
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from .process import Process

SHOWN_CHARACTERS = 100_000
"""Of the beginning of a line's output, as it comes."""
_TAIL_CHARACTERS = 64_000
_CHUNK_BYTES = 256 * 1024


class Ran(NamedTuple):
    status: int | None
    """None if it ran out of time."""
    output: str
    """The end of what it printed, on both streams."""


def shell_command(line: str) -> list[str]:
    return ["/bin/sh", "-c", 'exec /bin/sh -c "$0" 2>&1', line]


async def run_to_end(
    process: Process,
    argv: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    timeout: float | None,
    on_output: Callable[[str], None] | None,
) -> Ran:
    if process.folder.exists():  # a killed server left the same line running
        await clear(process)
        process = process.afresh()
    stirred, decoder = asyncio.Event(), codecs.getincrementaldecoder("utf-8")("replace")
    offset, tail, status = 0, "", None
    try:
        process.spawn(argv, cwd, env, stdin=b"")
        process.follow(stirred.set)
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while True:
                    stirred.clear()
                    if chunk := process.read("stdout", offset, _CHUNK_BYTES):
                        offset += len(chunk)
                        text = decoder.decode(chunk)
                        tail = (tail + text)[-_TAIL_CHARACTERS:]
                        if on_output:
                            on_output(text)
                        await asyncio.sleep(0)
                    elif (status := process.status) is not None:
                        break
                    else:
                        await stirred.wait()
        # Only a sandbox that cannot start writes there.
        return Ran(status, tail + process.read("stderr", 0, 4000).decode(errors="replace"))
    finally:
        process.unfollow()
        await asyncio.shield(clear(process))


async def clear(process: Process) -> None:
    await process.stop()
    shutil.rmtree(process.folder, ignore_errors=True)
