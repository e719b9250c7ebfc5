"""A preview for other devices. They reach this machine by one name only, and so would send the
preview iwf's cookie. The relay checks that cookie, and passes on everything else.
"""

import asyncio
from collections.abc import Callable
from contextlib import closing, suppress
from http import HTTPStatus
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.httputil import HTTPHeaders, HTTPServerRequest
from tornado.iostream import IOStream, StreamClosedError, UnsatisfiableReadError
from tornado.netutil import bind_sockets
from tornado.tcpclient import TCPClient
from tornado.web import Application

from ..api.operation import MAX_REQUEST_BYTES
from ..errors import Refusal, forbidden
from ..web import guard
from ..web.handlers import Handler, RefusalHandler
from ..web.site import Caller, Site

_OWN_COOKIES = "iwf-"
_CHUNK_BYTES = 65_536
# Without this, its page could ask its own port directly, and the browser would add the cookie.
_POLICY = (
    "default-src 'self' https: wss: data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "form-action 'self' https:"
)


def start_relay(site: Site, address: str, target: int) -> tuple[int, Callable[[], None]]:
    """Listen at `address` for the preview on the port `target`. Returns the port, and a closer."""

    class Gate(Application):
        def find_handler(self, request: HTTPServerRequest, **_: Any) -> Any:
            try:
                guard.check_host(site, request)
                if not (caller := guard.authenticate(site, request)).device:
                    raise forbidden(
                        "A preview is for a paired browser.", "Open it from iwf's page."
                    )
            except Refusal as refusal:
                refused = {
                    "site": site,
                    "refusal": Refusal(
                        refusal.cause, "Open it from iwf's page.", HTTPStatus.FORBIDDEN
                    ),
                }
                return self.get_handler_delegate(request, RefusalHandler, refused)
            given = {"site": site, "caller": caller, "target": target}
            return self.get_handler_delegate(request, _Relay, given)

    sockets = bind_sockets(0, address)
    server = HTTPServer(Gate(log_function=lambda _: None), max_body_size=MAX_REQUEST_BYTES)
    server.add_sockets(sockets)
    return sockets[0].getsockname()[1], server.stop


class _Relay(Handler):
    """One request for each connection, so that no later one can slip through unread."""

    def initialize(self, site: Site, caller: Caller, target: int) -> None:  # type: ignore[override]
        super().initialize(site, caller)
        self._target = target
        self._host = f"localhost:{target}"

    async def get(self) -> None:
        try:
            preview = await TCPClient().connect("localhost", self._target)
        except OSError:
            raise Refusal(
                "The preview does not answer on its port yet.",
                "Its log may say why. Its command must listen on $PORT.",
                HTTPStatus.BAD_GATEWAY,
            ) from None
        ended = suppress(StreamClosedError, UnsatisfiableReadError)
        with closing(preview), closing(self.detach()) as browser, ended:
            await preview.write(self._request_head() + self.request.body)
            head = await preview.read_until(b"\r\n\r\n", max_bytes=_CHUNK_BYTES)
            status, _, fields = head.decode("latin-1").partition("\r\n")
            upgraded = status.split()[1:2] == ["101"] and "Upgrade" in self.request.headers
            await browser.write(self._reply_head(status, HTTPHeaders.parse(fields), upgraded))
            browser.set_close_callback(preview.close)
            await asyncio.gather(
                _pipe(preview, browser), *([_pipe(browser, preview)] if upgraded else [])
            )

    head = post = put = patch = delete = options = get

    def _request_head(self) -> bytes:
        request, headers = self.request, self.request.headers.copy()
        cookies = [part.strip() for row in headers.get_list("Cookie") for part in row.split(";")]
        for name in ("Cookie", "Transfer-Encoding", "Expect"):
            headers.pop(name, None)
        if theirs := [cookie for cookie in cookies if not cookie.startswith(_OWN_COOKIES)]:
            headers["Cookie"] = "; ".join(theirs)
        # Development servers answer only to localhost.
        if headers.get("Origin") == f"http://{request.host}":
            headers["Origin"] = f"http://{self._host}"
        headers["Host"] = self._host
        headers["Connection"] = "Upgrade" if "Upgrade" in headers else "close"
        if request.body:
            headers["Content-Length"] = str(len(request.body))
        return _head(f"{request.method} {request.uri} HTTP/1.1", list(headers.get_all()))

    def _reply_head(self, status: str, headers: HTTPHeaders, upgraded: bool) -> bytes:
        headers["Connection"] = "Upgrade" if upgraded else "close"
        headers.add("Content-Security-Policy", _POLICY)
        headers.pop("Clear-Site-Data", None)
        if location := headers.get("Location"):
            for name in ("localhost", "127.0.0.1", self.request.host_name):
                location = location.replace(f"//{name}:{self._target}", f"//{self.request.host}", 1)
            headers["Location"] = location
        fields = [
            (name, value)
            for name, value in headers.get_all()
            if not (name == "Set-Cookie" and value.lstrip("= ").startswith(_OWN_COOKIES))
        ]
        return _head(status, fields)


def _head(first: str, fields: list[tuple[str, str]]) -> bytes:
    return "\r\n".join([first, *map(": ".join, fields), "", ""]).encode("latin-1")


async def _pipe(source: IOStream, sink: IOStream) -> None:
    with closing(sink), suppress(StreamClosedError):
        while True:
            await sink.write(await source.read_bytes(_CHUNK_BYTES, partial=True))
