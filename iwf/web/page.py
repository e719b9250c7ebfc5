"""The page's session, and the Bokeh server that `iwf serve` runs for it."""

import logging
import socket
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

import panel as pn
from bokeh.document import Document
from bokeh.server.tornado import BokehTornado
from panel.io.application import build_applications
from panel.io.resources import LOCAL_DIST
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop
from tornado.iostream import IOStream
from tornado.websocket import WebSocketClosedError

from ..api.operation import MAX_REQUEST_BYTES
from ..network.listener import Accept
from . import guard
from .site import Site
from .views import Shell


def build_page(site: Site) -> Shell:
    """Fill the current session's document."""
    document = pn.state.curdoc
    assert document
    # Panel would otherwise point its style sheets at a CDN.
    document.template_variables["dist_url"] = LOCAL_DIST
    query = {
        name: values[-1].decode(errors="replace") for name, values in pn.state.session_args.items()
    }
    shell = Shell(gateway=site, route=query)
    shell.start_early(loop_of(document).asyncio_loop)  # type: ignore[attr-defined]
    return shell


def loop_of(document: Document) -> IOLoop:
    """Its server's. Bokeh may build a session on another thread."""
    context = document.session_context and document.session_context.server_context
    return context.application_context.io_loop if context else IOLoop.current()


def prepare_process(site: Site) -> None:
    guard.install(site)
    logging.getLogger("asyncio").addFilter(_is_a_fault)


def _is_a_fault(record: logging.LogRecord) -> bool:
    """Panel leaves its writes unawaited when a page closes in the middle of a push."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


def start_page_server(site: Site) -> Accept:
    prepare_process(site)
    pn.config.browser_info = False  # seven messages and a WebGL probe at each load
    applications = build_applications({"/": lambda: build_page(site)}, title="iwf", location=False)
    app = BokehTornado(
        applications,
        compress_response=True,
        ico_path="none",
        # No page returns to its session, which would otherwise be fed for half a minute more.
        unused_session_lifetime_milliseconds=2000,
        check_unused_sessions_milliseconds=3000,
    )
    app.initialize(IOLoop.current())
    app.start()

    def accept(sockets: list[socket.socket]) -> Callable[[], None]:
        server = _Server(app, max_buffer_size=2 * MAX_REQUEST_BYTES)
        server.add_sockets(sockets)
        return server.hang_up

    return accept


class _Server(HTTPServer):
    """Remembers its connections, as Tornado forgets those that become websockets."""

    def initialize(self, *args: Any, **options: Any) -> None:
        super().initialize(*args, **options)
        self._streams: WeakSet[IOStream] = WeakSet()

    def handle_stream(self, stream: IOStream, address: tuple[Any, ...]) -> None:
        self._streams.add(stream)
        super().handle_stream(stream, address)

    def hang_up(self) -> None:
        self.stop()
        for stream in list(self._streams):
            stream.close()
