"""The sign-in page."""

from http import HTTPStatus
from urllib.parse import parse_qsl, unquote, urlencode

from ..api.access import AdmitDevice
from ..errors import Refusal
from ..web.handlers import Handler, signed_out
from ..web.routes import route
from .codes import Attempts

_COOKIE_SECONDS = 400 * 86400  # the most that browsers allow
_SECRETS = ("token", "code")
_attempts = Attempts()


@route("/login", audience="anyone", max_bytes=10_000)
class Login(Handler):
    """Turns the token or a code into a cookie, and takes it out of the address bar."""

    async def get(self) -> None:
        keys = self.site.keys
        secret = self.get_argument("token", "") or self.get_argument("code", "")
        known = keys.device_of(self.get_cookie(keys.cookie_name) or "")
        try:
            device_id = await self._admit(secret, known)
            self.keep_cookie(keys.cookie_name, keys.cookie(device_id), _COOKIE_SECONDS)
        except Refusal:
            # A used link, opened again from the history, is no fault in a signed-in browser.
            if known not in self.site.roster.devices:
                raise
        self.set_header("Cache-Control", "no-store")
        self.redirect(self._destination(), status=HTTPStatus.SEE_OTHER)

    post = get

    async def _admit(self, secret: str, known: str | None) -> str:
        if not secret:
            raise signed_out("Sign in to iwf.")
        headers = self.request.headers
        _attempts.check(address := self._address())
        try:
            device = await self.call(AdmitDevice(secret, headers.get("User-Agent", ""), known))
        except Refusal as refusal:
            if refusal.status == HTTPStatus.UNAUTHORIZED:
                _attempts.failed(address)
            raise
        await self.site.catch_up()
        return device.id

    def _address(self) -> str:
        """A proxy on this machine puts its own client last."""
        peer = self.request.remote_ip or ""
        forwarded = self.request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
        return forwarded if forwarded and peer in ("127.0.0.1", "::1") else peer

    def _destination(self) -> str:
        """What the link names, or else what was asked for while signed out. Only ever a query."""
        name = self.site.keys.return_cookie_name
        if asked := self.get_cookie(name):
            self.keep_cookie(name, "", -1)
        for query in (self.request.query, unquote(asked or "")):
            if wanted := [pair for pair in parse_qsl(query) if pair[0] not in _SECRETS]:
                return f"./?{urlencode(wanted)}"
        return "./"
