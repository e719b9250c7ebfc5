"""Whom a user's own Panel app shows iwf's components to. It is not behind iwf's sign-in."""

from bokeh.document import Document
from panel.io.state import set_curdoc, state

REFUSAL = (
    "iwf's components can run commands, so they show only on the computer that serves this app. "
    "Give the app one of Panel's sign-ins, or pass guarded=True if it has another."
)
_OWN_NAMES = ("localhost", "127.0.0.1", "[::1]")
_SET_BY_PROXIES = {"forwarded", "x-forwarded-for", "x-real-ip"}


def may_see(document: Document) -> bool:
    """`panel serve` listens on every interface, and answers to any name."""
    request = getattr(document.session_context, "request", None)
    if request is None or state._jupyter_kernel_context:
        return True  # a notebook, or a session that nobody sees
    with set_curdoc(document):
        if state.user not in (None, "guest"):
            return True
    proxied = _SET_BY_PROXIES.intersection(map(str.lower, request.headers))
    peer, host = getattr(request, "remote_ip", ""), getattr(request, "host_name", "")
    return peer in ("127.0.0.1", "::1") and host in _OWN_NAMES and not proxied
