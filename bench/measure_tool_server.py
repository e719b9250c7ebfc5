"""What `iwf mcp` costs, which each agent that speaks MCP starts."""

import time

import psutil

from tests.support.instance import eventually

from .growth import tool_server
from .rig import rig


def _megabytes(process):
    return f"{process.memory_full_info().uss / 1e6:.1f} MB of its own"


def _milliseconds_since(start):
    return f"{(time.perf_counter() - start) * 1000:.0f} ms"


def measure():
    with rig(files=1) as (iwf, _):
        server = psutil.Process(iwf.server.pid)
        before = server.memory_info().rss
        with tool_server(iwf):
            yield "The server grows, once", f"{(server.memory_info().rss - before) / 1e6:.0f} MB"
        start = time.perf_counter()
        with tool_server(iwf) as call:
            yield "From the start of iwf mcp to its first answer", _milliseconds_since(start)
            (relay,) = (p for p in psutil.Process().children() if p.cmdline()[-1] == "mcp")
            yield "iwf mcp, in use", _megabytes(relay)
            eventually(lambda: relay.cmdline()[0] == "sh")
            yield "iwf mcp, resting", _megabytes(relay)
            for when in ("after a rest", "after another"):
                start = time.perf_counter()
                call("task.list", {})
                yield f"A call {when}", _milliseconds_since(start)
