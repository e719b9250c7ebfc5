"""A preview for other devices, on a port of its own or under a name that a proxy passes on.

The relay lets only paired browsers through, and keeps iwf's cookies out of it both ways.
"""

import asyncio
from collections.abc import Callable
from contextlib import closing, suppress
from fnmatch import fnmatchcase
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from tornado.httpserver import HTTPServer
from tornado.httputil import HTTPHeaders, HTTPServerRequest, split_host_and_port
from tornado.iostream import IOStream, StreamClosedError, UnsatisfiableReadError
from tornado.netutil import bind_sockets
from tornado.tcpclient import TCPClient
from tornado.web import Application

from ..api.operation import MAX_REQUEST_BYTES
from ..errors import Refusal, forbidden
from ..web.handlers import Handler, RefusalHandler
from ..web.site import Caller, Site
from .passes import read_pass
from .service import Previews, Run

ENTRANCE = "/iwf-preview"
_OWN_COOKIES = "iwf-"
_PASS_SECONDS = 86400
_CHUNK_BYTES = 65_536


def start_relay(site: Site, address: str, run: Run) -> tuple[int, Callable[[], None]]:
    """Listen at `address` for one preview. Returns the port, and what closes it."""

    class Gate(Application):
        def find_handler(self, request: HTTPServerRequest, **_: Any) -> Any:
            return _find_handler(site, self, request, run)

    sockets = bind_sockets(0, address)
    server = HTTPServer(Gate(log_function=lambda _: None), max_body_size=MAX_REQUEST_BYTES)
    server.add_sockets(sockets)
    return sockets[0].getsockname()[1], server.stop


def find_proxied_preview(site: Site, app: Application, request: HTTPServerRequest) -> Any:
    """The handler for a request to IWF_PREVIEW_URL, or None for any other."""
    url = site.engine.service(Previews).proxy_url if site.engine else None
    scheme, _, pattern = (url or "").partition("://")
    host = request.host.lower()
    is_iwf = any(urlsplit(own).netloc == host for own in site.roster.urls)
    if not (url and fnmatchcase(host, pattern)) or is_iwf:
        return None
    request.protocol = scheme
    return _find_handler(site, app, request)


def _find_handler(
    site: Site, app: Application, request: HTTPServerRequest, only: Run | None = None
) -> Any:
    entering = request.path == ENTRANCE
    if entering:
        given = request.query.removeprefix("pass=")
    else:
        given = cookie.value if (cookie := request.cookies.get(_cookie_name(request))) else ""
    try:
        run, device = read_pass(site, given)
        if only and run is not only:
            raise forbidden("That link is for another preview.", "Open it from iwf's page.")
    except Refusal as refusal:
        return app.get_handler_delegate(request, RefusalHandler, {"site": site, "refusal": refusal})
    site.welcome(Caller(device=device), request)
    if entering:
        return app.get_handler_delegate(request, _Entrance, {"site": site, "caller": Caller()})
    return app.get_handler_delegate(request, _Relay, {"site": site, "target": run.port})


def _cookie_name(request: HTTPServerRequest) -> str:
    """The relays of one host share its cookies."""
    return f"{_OWN_COOKIES}preview-{split_host_and_port(request.host)[1] or 0}"


class _Entrance(Handler):
    def get(self) -> None:
        self.keep_cookie(_cookie_name(self.request), self.get_argument("pass"), _PASS_SECONDS)
        self.set_header("Cache-Control", "no-store")
        self.redirect("/", status=HTTPStatus.SEE_OTHER)


class _Relay(Handler):
    """One request for each connection, so that no later one can slip through unread."""

    def initialize(self, site: Site, target: int) -> None:  # type: ignore[override]
        super().initialize(site, Caller())
        self._target = target
        self._host = f"localhost:{target}"
        self._origin = f"{self.request.protocol}://{self.request.host}"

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
        if headers.get("Origin") == self._origin:
            headers["Origin"] = f"http://{self._host}"
        headers["Host"] = self._host
        headers["Connection"] = "Upgrade" if "Upgrade" in headers else "close"
        if request.body:
            headers["Content-Length"] = str(len(request.body))
        return _head(f"{request.method} {request.uri} HTTP/1.1", list(headers.get_all()))

    def _reply_head(self, status: str, headers: HTTPHeaders, upgraded: bool) -> bytes:
        headers["Connection"] = "Upgrade" if upgraded else "close"
        headers.pop("Clear-Site-Data", None)
        if location := headers.get("Location"):
            for name in ("localhost", "127.0.0.1", self.request.host_name):
                location = location.replace(f"http://{name}:{self._target}", self._origin, 1)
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
