"""The one gate in front of every route and websocket of the process."""

import ipaddress
import secrets
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from bokeh.server.tornado import BokehTornado
from tornado.httputil import HTTPHeaders, HTTPServerRequest
from tornado.web import OutputTransform, RequestHandler

from ..access.keys import same
from ..api.operation import MAX_REQUEST_BYTES
from ..errors import Refusal, forbidden, too_large
from .handlers import BundleHandler, LoginHandler, RefusalHandler
from .rest import RestHandler
from .site import Site

_STAMP_HEADER = "X-Iwf-Guard"
_STAMP = secrets.token_hex(16)
_BUNDLE = "/static/extensions/iwf/"
_LOGIN_BYTES = 10_000
_RESPONSE_HEADERS = {
    # No image or frame from elsewhere: an agent's text could smuggle data out in its address.
    "Content-Security-Policy": "img-src 'self' data: blob:; frame-ancestors 'self'; "
    "object-src 'none'; base-uri 'self'; form-action 'self'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

Route = tuple[type[RequestHandler], dict[str, Any]]


def passed(headers: Mapping[str, Any]) -> bool:
    """Whether the request that made a Panel session came through the guard."""
    return same(str(headers.get(_STAMP_HEADER, "")), _STAMP)


def install(site: Site) -> None:
    """Guard every Bokeh server of this process, however it was started."""
    find_bokeh_handler = BokehTornado.find_handler

    def find(app: BokehTornado, request: HTTPServerRequest, **kwargs: Any) -> Any:
        if _SafeHeaders not in app.transforms:
            app.transforms.append(_SafeHeaders)
            app.settings["log_function"] = lambda _: None  # addresses can hold the token
            app.settings["websocket_max_message_size"] = MAX_REQUEST_BYTES
        try:
            route = _route(site, request)
        except Refusal as refusal:
            route = RefusalHandler, {"refusal": refusal}
        if route:
            return app.get_handler_delegate(request, *route)
        # Bokeh copies the request's headers into a token that the page's scripts can read.
        request.cookies.clear()
        for name in ("Cookie", "Authorization"):
            request.headers.pop(name, None)
        request.headers[_STAMP_HEADER] = _STAMP
        app.websocket_origins.add(request.host if _has_port(request) else f"{request.host}:80")
        if request.path in ("/", "/ws") and "/" not in app.app_paths:
            # `panel serve app.py` puts the page at /app.
            request.path = min(app.app_paths) + request.path.rstrip("/")
        if request.headers.get("Upgrade") and (
            stream := getattr(request.connection, "stream", None)
        ):
            stream.set_nodelay(True)
        return find_bokeh_handler(app, request, **kwargs)

    BokehTornado.find_handler = find


def _route(site: Site, request: HTTPServerRequest) -> Route | None:
    """Refuses, or names one of iwf's handlers, or leaves the request to Bokeh."""
    _check_host(site, request)
    _check_origin(request)
    length = request.headers.get("Content-Length", "0")
    size = int(length) if length.isdecimal() else 0
    if (
        request.path == "/login"
        and size <= _LOGIN_BYTES
        and "Transfer-Encoding" not in request.headers
    ):
        return LoginHandler, {"site": site}
    agent = _authenticate(site, request)
    if size > MAX_REQUEST_BYTES:
        raise too_large("The request", MAX_REQUEST_BYTES, "Send less at once.")
    if request.path.startswith("/api/"):
        return RestHandler, {"site": site, "agent": agent}
    if agent:
        raise forbidden("An agent may not open the page.", "Use the iwf command.")
    if request.path.startswith(_BUNDLE):
        return BundleHandler, {"name": request.path.removeprefix(_BUNDLE)}
    return None


def _check_host(site: Site, request: HTTPServerRequest) -> None:
    """Another site can point a name of its own at this machine, but not an address."""
    name = request.host_name.strip("[]")
    allowed = (site.settings.get("ALLOWED_HOSTS") or "").lower().replace(",", " ").split()
    if name in ("localhost", site.settings.host.lower(), *allowed):
        return
    try:
        ipaddress.ip_address(name)
    except ValueError:
        raise Refusal(
            f"iwf does not answer to the name {name!r}.",
            "If it is yours, add it to IWF_ALLOWED_HOSTS.",
            HTTPStatus.MISDIRECTED_REQUEST,
        ) from None


def _check_origin(request: HTTPServerRequest) -> None:
    headers = request.headers
    origin = headers.get("Origin")
    foreign = origin is not None and origin.partition("://")[2].lower() != request.host.lower()
    # Cookies ignore ports, so a page on another port of this machine counts as foreign too.
    embedded = headers.get("Sec-Fetch-Site") in ("same-site", "cross-site") and not (
        headers.get("Sec-Fetch-Dest") == "document" and request.method == "GET"
    )
    if foreign or embedded:
        raise forbidden("The request came from another site.", "Open iwf by its own address.")


def _authenticate(site: Site, request: HTTPServerRequest) -> str | None:
    """Returns the task of a calling agent, or None for the user."""
    keys = site.keys
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        if same(token, keys.token):
            return None
        if task_id := keys.task_of(token):
            return task_id
    elif (cookie := request.cookies.get(keys.cookie_name)) and same(cookie.value, keys.cookie):
        return None
    raise Refusal(
        "You are not signed in.",
        "Run iwf status on the computer that runs iwf, for the sign-in link and the token.",
        HTTPStatus.UNAUTHORIZED,
    )


def _has_port(request: HTTPServerRequest) -> bool:
    return urlsplit(f"//{request.host}").port is not None


class _SafeHeaders(OutputTransform):
    def transform_first_chunk(
        self, status_code: int, headers: HTTPHeaders, chunk: bytes, finishing: bool
    ) -> tuple[int, HTTPHeaders, bytes]:
        headers.update(_RESPONSE_HEADERS)
        return status_code, headers, chunk
