"""What all of iwf's HTTP and websocket handlers share."""

import logging
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from tornado.httputil import HTTPServerRequest
from tornado.template import Template
from tornado.web import HTTPError, RequestHandler, stream_request_body
from tornado.websocket import WebSocketHandler

from ..api.operation import Operation, Result
from ..engine.engine import Engine, calling_agent
from ..errors import Refusal, unavailable
from .site import Caller, Site

_NOTICE = Template(Path(__file__).with_name("notice.html").read_text("utf-8"))
_SAFE_TO_SHOW = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/avif")
_RETURN_SECONDS = 900
log = logging.getLogger(__name__)


def signed_out(cause: str = "You are not signed in.") -> Refusal:
    remedy = (
        "On the computer that runs iwf, run “iwf pair” for a code, or “iwf status” for the token."
    )
    return Refusal(cause, remedy, HTTPStatus.UNAUTHORIZED)


def notice(refusal: Refusal, root: str = "", returns: bool = False) -> bytes:
    """A refusal as a page. One that `returns` reloads when iwf answers again."""
    sign_in = refusal.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.TOO_MANY_REQUESTS)
    return _NOTICE.generate(refusal=refusal, sign_in=sign_in, root=root, returns=returns)


def client_address(request: HTTPServerRequest) -> str:
    """A proxy on this machine puts its own client last."""
    peer = request.remote_ip or ""
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    return forwarded if forwarded and peer in ("127.0.0.1", "::1") else peer


def own_end(request: HTTPServerRequest) -> tuple[str, int]:
    """The address and port at which the request arrived."""
    if not (connected := request.connection.stream.socket):  # type: ignore[union-attr]
        raise unavailable("The connection has closed.", "Try again.")
    address, port, *_ = connected.getsockname()
    return address, port


class Handler(RequestHandler):
    """A `Refusal` that one of its methods raises becomes the reply."""

    def initialize(self, site: Site, caller: Caller) -> None:
        self.site = site
        self.caller = caller

    @property
    def engine(self) -> Engine:
        """For what no operation can carry, such as a terminal. Prefer `call`."""
        if not self.site.engine:
            raise unavailable(
                "This server only relays to the iwf that owns the data folder.",
                "Open that one: iwf status shows its address.",
            )
        return self.site.engine

    async def call(self, request: Operation[Result]) -> Result:
        """Carry out an operation with the caller's rights."""
        previous = calling_agent.set(self.caller.agent)
        try:
            return await self.site.call(request)
        finally:
            calling_agent.reset(previous)

    def send_json(self, value: object) -> None:
        self.set_header("Content-Type", "application/json")
        self.set_header("Cache-Control", "no-store")
        self.finish(msgspec.json.encode(value))

    def send_file(self, content: bytes, name: str, media_type: str | None = None) -> None:
        """A file that is not iwf's own. Whatever it holds, it cannot run in iwf's origin."""
        place = "inline" if media_type in _SAFE_TO_SHOW else "attachment"
        encoded = quote(name, safe="", errors="replace")
        self.set_header("Content-Type", media_type or "application/octet-stream")
        self.set_header("Content-Disposition", f"{place}; filename*=UTF-8''{encoded}")
        self.set_header("Content-Security-Policy", "sandbox; default-src 'none'")
        self.set_header("Cache-Control", "no-store")
        self.finish(content)

    def refuse(self, refusal: Refusal) -> None:
        self.set_status(refusal.status)
        if "text/html" in self.request.headers.get("Accept", ""):
            self.set_header("Cache-Control", "no-store")
            self.finish(notice(refusal, root="../" * (self.request.path.count("/") - 1)))
        else:
            self.send_json({"error": {"cause": refusal.cause, "remedy": refusal.remedy}})

    def keep_cookie(self, name: str, value: str, seconds: int) -> None:
        # Without a path it belongs to the folder that the browser sees, whatever a proxy strips.
        secure = {"secure": True} if self.request.protocol == "https" else {}
        options: dict[str, Any] = {"path": "", "httponly": True, "samesite": "Lax", **secure}
        self.set_cookie(name, value, max_age=seconds, **options)

    def remember_query(self) -> None:
        """So that signing in leads to what was asked for."""
        if self.request.query:
            wanted = quote(self.request.query[:1000], safe="")
            self.keep_cookie(self.site.keys.return_cookie_name, wanted, _RETURN_SECONDS)

    def check_xsrf_cookie(self) -> None:
        """The guard has checked where the request came from."""

    def write_error(self, status_code: int, **details: Any) -> None:
        error = details.get("exc_info", (None, None))[1]
        if isinstance(error, Refusal):
            self.refuse(error)
        elif isinstance(error, HTTPError):
            self.refuse(Refusal(f"{HTTPStatus(status_code).phrase}.", "", status_code))
        else:
            remedy = "The server's log has the details."
            self.refuse(Refusal(f"iwf failed: {error!r}.", remedy, status_code))

    def log_exception(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        """Tornado would log the address, which can hold a token."""
        if not isinstance(error, Refusal | HTTPError):
            log.error("%s failed", type(self).__name__, exc_info=error)


class Socket(Handler, WebSocketHandler):
    """It is closed when its caller's credential is revoked. Refuse in `prepare`."""

    def check_origin(self, origin: str) -> bool:
        return True  # the guard has

    def select_subprotocol(self, subprotocols: list[str]) -> str | None:
        """A browser offers a name and then its key, and must be answered with one of them."""
        return next(iter(subprotocols), None)


@stream_request_body
class RefusalHandler(Handler):
    """Answers without keeping the request's body."""

    def initialize(self, site: Site, refusal: Refusal) -> None:  # type: ignore[override]
        self.site = site
        self._refusal = refusal

    def prepare(self) -> None:
        # A client that is still sending would see a reset instead of the answer, so small
        # bodies are read to their end first.
        if self._refusal.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            self.refuse(self._refusal)

    def data_received(self, chunk: bytes) -> None:
        pass

    def get(self) -> None:
        if self._refusal.status == HTTPStatus.UNAUTHORIZED and self.request.path == "/":
            self.remember_query()
        self.refuse(self._refusal)

    head = post = put = patch = delete = options = get
