"""Choosing the address to listen on."""

import errno
import socket
from contextlib import suppress

from tornado.netutil import bind_sockets

from ..errors import Refusal
from ..network.addresses import http_url
from ..settings import DEFAULT_PORT

_PORTS_TRIED = 100


def listen(host: str, port: int | None) -> list[socket.socket]:
    """Without a port: the default one, or the next that is free."""
    for number in range(DEFAULT_PORT, DEFAULT_PORT + _PORTS_TRIED) if port is None else [port]:
        try:
            return _with_ipv6_loopback(bind_sockets(number, host))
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


def _with_ipv6_loopback(sockets: list[socket.socket]) -> list[socket.socket]:
    """Browsers try ::1 first for `localhost`. Whoever listened there would share iwf's origin."""
    address, port, *_ = sockets[0].getsockname()
    if len(sockets) == 1 and address in ("127.0.0.1", "0.0.0.0"):
        with suppress(OSError):  # no IPv6 here
            return [*sockets, *bind_sockets(port, "::1")]
    return sockets


def local_url(host: str, port: int) -> str:
    """How this machine reaches a server that listens there."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}.get(host, host)
    return http_url(host, port)
