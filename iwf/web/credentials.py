"""Who sent a request.

A browser's credential has two halves. Cookies go to every port of a host, so the cookie alone opens
only the page's code. The key is in the storage of iwf's origin, and only iwf's scripts send it.
"""

from urllib.parse import urlsplit

from tornado.httputil import HTTPServerRequest

from ..access.keys import same
from .handlers import client_address, own_end, signed_out
from .site import Caller, Site

KEY_HEADER = "X-Iwf-Key"
PROTOCOL_HEADER = "Sec-WebSocket-Protocol"
_UNGUESSABLE_LENGTH = 32


def authenticate(site: Site, request: HTTPServerRequest, cookie_suffices: bool = False) -> Caller:
    """A websocket will be closed when its caller's credential is revoked."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        caller = _bearer(site, token, client_address(request))
    elif not (device := site.device_of(request)):
        raise signed_out()
    elif cookie_suffices:
        return Caller()
    elif any(same(_key_in(request), key) for key in keys_of(site, request, device)):
        caller = Caller(device=device)
    else:
        raise signed_out()
    site.welcome(caller, request)
    return caller


def keys_of(site: Site, request: HTTPServerRequest, device: str) -> list[str]:
    """The device's keys at this address, the one to hand out first.

    Whatever takes over a port that iwf has left can read the key stored for it. So a key holds only
    at one of iwf's present addresses, or else on one port, which no `Host` header can feign.
    """
    named = [host for url in site.roster.urls if (host := urlsplit(url).netloc) == request.host]
    return [site.keys.device_key(device, place) for place in (*named, str(own_end(request)[1]))]


def _key_in(request: HTTPServerRequest) -> str:
    """A browser's websocket can set no header but its list of protocols."""
    offered = request.headers.get(PROTOCOL_HEADER, "")
    return request.headers.get(KEY_HEADER) or offered.rpartition(",")[2].strip()


def _bearer(site: Site, token: str, address: str) -> Caller:
    if task_id := site.keys.task_of(token):
        return Caller(agent=task_id)
    right = same(token, site.keys.token)
    # A guesser must not lock the user out, unless the token is a short one of the user's own.
    if not right or len(token) < _UNGUESSABLE_LENGTH:
        site.wrong_tokens.check(address)
    if not right:
        site.wrong_tokens.failed(address, token)
        raise signed_out()
    return Caller(token=token)
