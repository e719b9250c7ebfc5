"""`iwf mcp`: it carries a client's lines to the server, which answers for all clients.

Most agents seldom call a tool. So after a pause this process becomes a waiting shell, which holds
next to no memory, and which becomes this process again at the next line.
"""

import os
import select
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

import msgspec

from ..access.keys import agent_token_for
from ..api.mcp import ExchangeMcp
from ..client.server import await_server
from ..client.transport import RESTART_SECONDS, Transport, cut_off
from ..errors import Refusal
from ..settings import Settings

_PAUSE_SECONDS = 5
_WOKEN = "IWF_MCP_WOKEN"
_WAKING_LINE = 3
# A here-document, as a line can be too long for an argument. Its value is not read as shell.
_WAIT = f'IFS= read -r line && {_WOKEN}=1 exec "$@" {_WAKING_LINE}<<END\n$line\nEND'
_SERVER_ERROR = -32000


class _Request(msgspec.Struct):
    id: int | str
    method: str


def relay(settings: Settings) -> NoReturn:
    transport, printing = Transport(settings), threading.Lock()

    def carry(line: bytes) -> None:
        if answer := _answer(transport, line):
            with printing:
                sys.stdout.buffer.write(answer + b"\n")
                sys.stdout.buffer.flush()

    for line in _lines():
        # A question to the user must not hold up the calls after it.
        threading.Thread(target=carry, args=[line], daemon=True).start()
    # The input has ended. Answers that are on their way are given, but a wait is not sat out.
    deadline = time.monotonic() + _PAUSE_SECONDS
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join(deadline - time.monotonic())
    os._exit(0)


def _answer(transport: Transport, line: bytes) -> bytes | None:
    try:
        request = msgspec.json.decode(line, type=_Request)
    except (msgspec.DecodeError, UnicodeError):
        return None  # only requests are answered, and the server keeps nothing between them
    try:
        # An agent does not start a server that the user has stopped.
        inside = agent_token_for(transport.settings.home)
        if inside and not await_server(transport.settings, RESTART_SECONDS):
            raise cut_off()
        answer = transport.call(ExchangeMcp(line.decode(), str(Path.cwd())))
    except (Refusal, OSError, UnicodeError) as failure:
        error = {"code": _SERVER_ERROR, "message": str(failure)}
        return msgspec.json.encode({"jsonrpc": "2.0", "id": request.id, "error": error})
    return answer.encode() if answer else None


def _lines() -> Iterator[bytes]:
    if os.environ.pop(_WOKEN, None):
        with os.fdopen(_WAKING_LINE, "rb") as waking:
            yield waking.read()
    unfinished = b""
    while True:
        if select.select([sys.stdin], [], [], _PAUSE_SECONDS)[0]:
            if not (more := os.read(sys.stdin.fileno(), 1 << 20)):
                return
            *lines, unfinished = (unfinished + more).split(b"\n")
            yield from lines
        elif not unfinished and threading.active_count() == 1:
            _wait_as_shell()


def _wait_as_shell() -> NoReturn:
    os.execv("/bin/sh", ["sh", "-c", _WAIT, "sh", sys.executable, *sys.orig_argv[1:]])
