"""Small routes: signing in, refusals, and iwf's own static files."""

import mimetypes
from http import HTTPStatus
from importlib.resources import files
from pathlib import Path

import msgspec
from tornado.template import Template
from tornado.web import RequestHandler, stream_request_body

from ..access.keys import same
from ..errors import Refusal, missing
from .site import Site

DIST = Path(str(files("iwf.assets") / "dist"))
_NOTICE = Template(Path(__file__).with_name("notice.html").read_text("utf-8"))
_COOKIE_DAYS = 365


class Handler(RequestHandler):
    def check_xsrf_cookie(self) -> None:
        """The guard has checked where the request came from."""

    def send_json(self, value: object) -> None:
        self.set_header("Content-Type", "application/json")
        self.set_header("Cache-Control", "no-store")
        self.finish(msgspec.json.encode(value))

    def refuse(self, refusal: Refusal) -> None:
        self.set_status(refusal.status)
        if "text/html" in self.request.headers.get("Accept", ""):
            self.set_header("Cache-Control", "no-store")
            sign_in = refusal.status == HTTPStatus.UNAUTHORIZED
            self.finish(_NOTICE.generate(refusal=refusal, sign_in=sign_in))
        else:
            self.send_json({"error": {"cause": refusal.cause, "remedy": refusal.remedy}})


@stream_request_body
class RefusalHandler(Handler):
    """Answers without keeping the request's body."""

    def initialize(self, refusal: Refusal) -> None:
        self._refusal = refusal

    def prepare(self) -> None:
        # A client that is still sending would see a reset instead of the answer, so small
        # bodies are read to their end first.
        if self._refusal.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            self.refuse(self._refusal)

    def data_received(self, chunk: bytes) -> None:
        pass

    def get(self) -> None:
        self.refuse(self._refusal)

    head = post = put = patch = delete = options = get


class LoginHandler(Handler):
    def initialize(self, site: Site) -> None:
        self._keys = site.keys

    def get(self) -> None:
        keys = self._keys
        token, code = self.get_argument("token", ""), self.get_argument("code", "")
        if not (same(token, keys.token) or keys.redeem(code)):
            cause = "That sign-in is wrong or has expired." if token or code else "Sign in to iwf."
            remedy = "Run iwf status on the computer that runs iwf, for the link and the token."
            return self.refuse(Refusal(cause, remedy, HTTPStatus.UNAUTHORIZED))
        self.set_cookie(
            keys.cookie_name, keys.cookie, expires_days=_COOKIE_DAYS, httponly=True, samesite="Lax"
        )
        return self.redirect("./", status=HTTPStatus.SEE_OTHER)

    post = get


class BundleHandler(Handler):
    """The built files have their content's hash in their names, so they can be kept for ever."""

    def initialize(self, name: str) -> None:
        self._name = name

    def get(self) -> None:
        path = next((path for path in DIST.iterdir() if path.name == self._name), None)
        if path is None:
            return self.refuse(missing("There is no such file.", "Reload the page."))
        self.set_header("Content-Type", mimetypes.guess_type(path)[0] or "application/octet-stream")
        self.set_header("Cache-Control", "private, max-age=31536000, immutable")
        self.write(path.read_bytes())
        return None
