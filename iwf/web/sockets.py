"""Choosing the address to listen on."""

import errno
import socket

from tornado.netutil import bind_sockets

from ..errors import Refusal
from ..network.addresses import http_url
from ..settings import DEFAULT_PORT

_PORTS_TRIED = 100


def listen(host: str, port: int | None) -> list[socket.socket]:
    """Without a port: the default one, or the next that is free."""
    for number in range(DEFAULT_PORT, DEFAULT_PORT + _PORTS_TRIED) if port is None else [port]:
        try:
            return bind_sockets(number, host)
        except (OSError, UnicodeError) as error:
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                raise Refusal(
                    f"Cannot listen on {host}, port {number}: {error}.",
                    "Choose another with --host and --port, or IWF_HOST and IWF_PORT.",
                ) from None
    raise Refusal(
        f"Port {DEFAULT_PORT if port is None else port} is in use.",
        "Choose another with --port or IWF_PORT; 0 takes any free one.",
    )


def local_url(host: str, port: int) -> str:
    """How this machine reaches a server that listens there."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}.get(host, host)
    return http_url(host, port)
