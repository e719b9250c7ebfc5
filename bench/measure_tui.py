"""The terminal interface in a real pseudo-terminal: its start, a key, and what it sends."""

import os
import select
import statistics
import time

from ptyprocess import PtyProcess

from .rig import rig


def _seconds_until(process, text, keys=b""):
    start, drawn = time.perf_counter(), b""
    process.write(keys)
    while text.encode() not in drawn:
        drawn += process.read(1 << 16)
    return time.perf_counter() - start


def _bytes_within(process, seconds):
    end, count = time.monotonic() + seconds, 0
    while select.select([process.fd], [], [], max(0, end - time.monotonic()))[0]:
        count += len(os.read(process.fd, 1 << 16))
    return count


def measure():
    with rig(files=1) as (iwf, repo):
        ids = []
        for count in (10, 1000):
            ids += [iwf.add(repo, f"Task {n}", start=False).id for n in range(len(ids), count)]
            command = [iwf.python, "-P", "-m", "iwf", "tui"]
            process = PtyProcess.spawn(
                command, env=iwf.env | {"TERM": "xterm"}, dimensions=(24, 80)
            )
            try:
                start = _seconds_until(process, f"({count})")
                tab = _seconds_until(process, ids[-1], b"2")
                moves = [_seconds_until(process, ids[-2 - n], b"j") for n in range(7)]
                _bytes_within(process, 1)
                idle = _bytes_within(process, 2)
            finally:
                process.close()
            times = " / ".join(f"{1000 * s:.0f}" for s in (start, tab, statistics.median(moves)))
            yield f"Terminal interface, {count:,} tasks: start / a list / next row", f"{times} ms"
        yield "Terminal interface: output in two idle seconds", f"{idle} bytes"
