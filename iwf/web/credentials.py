"""Who sent a request.

A browser's credential has two halves. Cookies go to every port of a host, so the cookie alone opens
only the page's code. The key is in the storage of iwf's origin, and only iwf's scripts send it.
"""

from tornado.httputil import HTTPServerRequest

from ..access.keys import same
from .handlers import client_address, signed_out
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
    elif same(_key_in(request), site.keys.device_key(device)):
        caller = Caller(device=device)
    else:
        raise signed_out()
    site.welcome(caller, request)
    return caller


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
