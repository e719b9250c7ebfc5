"""The one gate in front of every route and websocket of the process."""

import ipaddress
import secrets
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from bokeh.server.tornado import BokehTornado
from bokeh.util.token import generate_jwt_token, generate_session_id
from tornado.httputil import HTTPHeaders, HTTPServerRequest
from tornado.web import OutputTransform

from ..access.keys import same
from ..api.operation import MAX_REQUEST_BYTES
from ..errors import Refusal, forbidden, too_large
from ..preview.relay import find_proxied_preview
from .credentials import KEY_HEADER, PROTOCOL_HEADER, authenticate
from .handlers import RefusalHandler
from .rest import RestHandler
from .routes import Route, match_path, routes
from .site import Caller, Site

_STAMP_HEADER = "X-Iwf-Guard"
_STAMP = secrets.token_hex(16)
_REST = Route("/api/{_*}", RestHandler, "agents too", MAX_REQUEST_BYTES)
_LIBRARIES = ("/static/js/", "/static/extensions/panel/")
_RESPONSE_HEADERS = {
    # No image or frame from elsewhere: an agent's text could smuggle data out in its address.
    "Content-Security-Policy": "img-src 'self' data: blob:; frame-ancestors 'self'; "
    "object-src 'none'; base-uri 'self'; form-action 'self'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def passed(headers: Mapping[str, Any]) -> bool:
    """Whether the request that made a Panel session came through the guard."""
    return same(str(headers.get(_STAMP_HEADER, "")), _STAMP)


def install(site: Site) -> None:
    """Guard every Bokeh server of this process, however it was started."""
    find_bokeh_handler = BokehTornado.find_handler
    own_routes = [*routes(), _REST]

    def find(app: BokehTornado, request: HTTPServerRequest, **kwargs: Any) -> Any:
        if _SafeHeaders not in app.transforms:
            app.transforms.append(_SafeHeaders)
            app.settings["log_function"] = lambda _: None  # addresses can hold the token
            app.settings["websocket_max_message_size"] = MAX_REQUEST_BYTES
        if preview := find_proxied_preview(site, app, request):
            return preview
        _see_through_proxy(site, request)
        if request.path in app.app_paths:  # `panel serve app.py` names the page /app
            request.path = "/"
        matches = ((route, match_path(route.path, request.path)) for route in own_routes)
        route, parts = next((found for found in matches if found[1] is not None), (None, None))
        try:
            caller = _admit(site, request, route)
        except Refusal as refusal:
            refused = {"site": site, "refusal": refusal}
            return app.get_handler_delegate(request, RefusalHandler, refused)
        if route:
            given = {"site": site, "caller": caller}
            return app.get_handler_delegate(request, route.handler, given, path_kwargs=parts)
        _prepare_for_bokeh(app, request)
        return find_bokeh_handler(app, request, **kwargs)

    BokehTornado.find_handler = find


def _check_host(site: Site, request: HTTPServerRequest) -> None:
    """Another site can point a name of its own at this machine, but not an address."""
    name = request.host_name.strip("[]").removesuffix(".")
    allowed = (site.settings.get("ALLOWED_HOSTS") or "").lower().replace(",", " ").split()
    known = (urlsplit(url).hostname for url in site.roster.urls)
    if name in ("localhost", site.settings.host.lower(), *allowed, *known):
        return
    try:
        ipaddress.ip_address(name)
    except ValueError:
        raise Refusal(
            f"iwf does not answer to the name {name!r}.",
            "If it is yours, add it to IWF_ALLOWED_HOSTS, or enter it as the proxy's address "
            "in Settings, under Network access.",
            HTTPStatus.MISDIRECTED_REQUEST,
        ) from None


def _admit(site: Site, request: HTTPServerRequest, route: Route | None) -> Caller:
    audience, limit = (route.audience, route.max_bytes) if route else ("user", MAX_REQUEST_BYTES)
    if request.path.startswith(_LIBRARIES):
        audience = "cookie"
    _check_host(site, request)
    _check_origin(request)
    caller = Caller() if audience == "anyone" else authenticate(site, request, audience == "cookie")
    if caller.agent and audience != "agents too":
        raise forbidden("An agent may not open the page.", "Use the iwf command.")
    length = request.headers.get("Content-Length", "0")
    if length.isdecimal() and (len(length) > 20 or int(length) > limit):
        raise too_large("The request", limit, "Send less at once.")
    # For a body that comes in chunks, and so states no length.
    request.connection.set_max_body_size(limit)  # type: ignore[union-attr]
    return caller


def _see_through_proxy(site: Site, request: HTTPServerRequest) -> None:
    """Make the request what the browser sent, whether or not a proxy kept its host and path."""
    headers = request.headers
    if headers.get("X-Forwarded-Proto") == "https":
        request.protocol = "https"
    for url in map(urlsplit, site.roster.urls):
        if headers.get("Origin") == f"{url.scheme}://{url.netloc}":
            request.host = headers["Host"] = url.netloc
        if request.host.lower() == url.netloc:
            request.protocol = url.scheme
        if url.path and request.path.startswith(f"{url.path}/"):
            request.path = request.path.removeprefix(url.path)


def _check_origin(request: HTTPServerRequest) -> None:
    headers = request.headers
    origin = headers.get("Origin")
    foreign = origin is not None and origin.partition("://")[2].lower() != request.host.lower()
    # Cookies ignore ports, so a page on another port of this machine counts as foreign too.
    # A service worker passes a navigation on with the destination `empty`.
    navigates = headers.get("Sec-Fetch-Mode") == "navigate" and request.method == "GET"
    embedded = headers.get("Sec-Fetch-Site") in ("same-site", "cross-site") and not (
        navigates and headers.get("Sec-Fetch-Dest") in ("document", "empty")
    )
    if foreign or embedded:
        raise forbidden(
            "The request came from another site.",
            "Open iwf by its own address. Behind a proxy, set IWF_PUBLIC_URL to that address.",
        )


def _prepare_for_bokeh(app: BokehTornado, request: HTTPServerRequest) -> None:
    # Bokeh copies the request's headers into the session.
    request.cookies.clear()
    for name in ("Cookie", "Authorization", KEY_HEADER):
        request.headers.pop(name, None)
    request.headers[_STAMP_HEADER] = _STAMP
    has_port = request.host.rpartition(":")[2].isdecimal() and ":" in request.host
    app.websocket_origins.add(request.host if has_port else f"{request.host}:80")
    if request.path == "/ws" and "/" not in app.app_paths:
        request.path = f"{min(app.app_paths)}/ws"
    if PROTOCOL_HEADER in request.headers:
        # Where the key stood, Bokeh expects a session's token. Each websocket gets a new session.
        signing = app.secret_key, app.sign_sessions
        stamped = {"headers": {_STAMP_HEADER: _STAMP}}
        token = generate_jwt_token(generate_session_id(*signing), *signing, extra_payload=stamped)
        request.headers[PROTOCOL_HEADER] = f"bokeh, {token}"


class _SafeHeaders(OutputTransform):
    def transform_first_chunk(
        self, status_code: int, headers: HTTPHeaders, chunk: bytes, finishing: bool
    ) -> tuple[int, HTTPHeaders, bytes]:
        for name, value in _RESPONSE_HEADERS.items():
            headers.add(name, value)  # a browser obeys a handler's own policy as well
        return status_code, headers, chunk
