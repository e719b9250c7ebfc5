"""The second address that the web server listens on. Loopback always stays."""

import errno
import socket
from collections.abc import Callable

from ..errors import Refusal

Accept = Callable[[list[socket.socket]], Callable[[], None]]
"""Serves on sockets, until what it returns is called."""
Place = tuple[str, int]

_REASONS = {
    errno.EADDRINUSE: "the port is in use",
    errno.EADDRNOTAVAIL: "no interface has that address now",
}


class Listener:
    def __init__(self, accept: Accept) -> None:
        self._accept = accept
        self._stop: Callable[[], None] = lambda: None
        self.place: Place | None = None

    def move(self, place: Place | None, commit: Callable[[], None] = lambda: None) -> None:
        """The old place is given up only once the new one is bound and `commit` has returned."""
        if place == self.place:
            return commit()
        sockets = [self._bind(place)] if place else []
        try:
            commit()
        except BaseException:
            for bound in sockets:
                bound.close()
            raise
        self._stop()
        self._stop = self._accept(sockets)
        self.place = place
        return None

    def _bind(self, place: Place) -> socket.socket:
        family = socket.AF_INET6 if ":" in place[0] else socket.AF_INET
        try:
            bound = socket.create_server(place, family=family)
        except OSError as error:
            reason = _REASONS.get(error.errno or 0, error.strerror)
            kept = "{}, port {}".format(*self.place) if self.place else "this computer only"
            raise Refusal(
                f"Cannot listen on {place[0]}, port {place[1]}: {reason}.",
                f"iwf stays on {kept}. Choose another interface or port.",
            ) from None
        bound.setblocking(False)
        return bound
