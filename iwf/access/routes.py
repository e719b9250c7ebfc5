"""The sign-in page."""

from http import HTTPStatus
from urllib.parse import parse_qsl, unquote, urlencode

from ..api.access import AdmitDevice
from ..errors import Refusal
from ..web.document import CLAIM
from ..web.handlers import Handler, client_address, signed_out
from ..web.routes import route

_COOKIE_SECONDS = 400 * 86400  # the most that browsers allow
_SECRETS = ("token", "code", CLAIM)


@route("/login", audience="anyone", max_bytes=10_000)
class Login(Handler):
    """Turns the token or a code into a cookie and a claim, for which the page gets its key."""

    async def get(self) -> None:
        site = self.site
        known = site.device_of(self.request)
        if not (secret := self.get_argument("token", "") or self.get_argument("code", "")):
            self.remember_query()
            raise signed_out("Sign in again on this device.") if known else signed_out()
        try:
            device_id = await self._admit(secret, known)
            self.keep_cookie(site.keys.cookie_name, site.keys.cookie(device_id), _COOKIE_SECONDS)
            claim = [(CLAIM, site.claims.new())]
        except Refusal:
            # A used link, opened again from the history, is no fault in a signed-in browser.
            if not (known and self.request.method == "GET"):
                raise
            claim = []
        query = urlencode([*self._wanted(), *claim])
        self.set_header("Cache-Control", "no-store")
        self.redirect(f"./?{query}" if query else "./", status=HTTPStatus.SEE_OTHER)

    post = get

    async def _admit(self, secret: str, known: str | None) -> str:
        self.site.wrong_codes.check(address := client_address(self.request))
        browser = self.request.headers.get("User-Agent", "")
        try:
            device = await self.call(AdmitDevice(secret, browser, known))
        except Refusal as refusal:
            if refusal.status == HTTPStatus.UNAUTHORIZED:
                self.site.wrong_codes.failed(address, secret)
            raise
        await self.site.catch_up()
        return device.id

    def _wanted(self) -> list[tuple[str, str]]:
        """What the link names, or else what was asked for while signed out. Only ever a query."""
        name = self.site.keys.return_cookie_name
        if asked := self.get_cookie(name):
            self.keep_cookie(name, "", -1)
        for query in (self.request.query, unquote(asked or "")):
            if wanted := [pair for pair in parse_qsl(query) if pair[0] not in _SECRETS]:
                return wanted
        return []
