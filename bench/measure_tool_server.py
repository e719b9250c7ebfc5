"""What `iwf mcp` costs, which each agent that speaks MCP starts, beside importing the SDK alone."""

import subprocess
import sys

import psutil

from .growth import tool_server
from .rig import rig


def _use(process):
    memory = process.memory_full_info().uss / 1e6
    return f"{sum(process.cpu_times()[:2]):.2f} s of CPU, {memory:.0f} MB of its own"


def measure():
    with rig(files=1) as (iwf, _), tool_server(iwf):
        (server,) = (p for p in psutil.Process().children() if p.cmdline()[-1] == "mcp")
        yield "iwf mcp, once it has answered", _use(server)
    bare = [sys.executable, "-c", "import mcp.server.lowlevel; input('\\n')"]
    with subprocess.Popen(bare, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield "Importing the MCP SDK's server", _use(psutil.Process(process.pid))
        process.communicate(b"\n")
