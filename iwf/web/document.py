"""The page's HTML. It holds no data and makes no session: its script opens one, with the key."""

import re
from functools import cache
from pathlib import Path

import bokeh
import panel
from tornado.template import Template

from .bundle import BUNDLE_ADDRESS, DIST
from .credentials import keys_of
from .handlers import Handler
from .installable import VERSION, files_address
from .routes import route

CLAIM = "iwf-claim"
_PAGE = Template(Path(__file__).with_name("page.html").read_text("utf-8"))
# Without Bokeh's WebGL and MathJax, which would be most of a first load.
_LIBRARIES = [
    *(
        f"static/js/bokeh{part}.min.js?v={bokeh.__version__}"
        for part in ("", "-widgets", "-tables")
    ),
    f"static/extensions/panel/panel.min.js?v={panel.__version__}",
]


@cache
def _built(pattern: str) -> Path:
    return next(DIST.glob(pattern))


@cache
def _modules() -> list[str]:
    """The main script and what it imports, which can then load before Panel asks for them."""
    main = _built("main-*.js")
    parts = re.findall(r'(?:from|import)"\./(part-\w+\.js)"', main.read_text("utf-8"))
    return [f"{BUNDLE_ADDRESS}/{name}" for name in (main.name, *parts)]


def _version() -> str:
    return f"{bokeh.__version__} {panel.__version__} {_built('main-*.js').stem} {VERSION[:8]}"


@route("/", audience="cookie")
class Document(Handler):
    def get(self) -> None:
        site = self.site
        device = site.device_of(self.request)
        claimed = device and site.claims.redeem(self.get_query_argument(CLAIM, ""))
        self.set_header("Cache-Control", "no-store")
        self.finish(
            _PAGE.generate(
                device=device or "",
                key=keys_of(site, self.request, device)[0] if device and claimed else "",
                key_name=site.keys.cookie_name,
                version=_version(),
                app=files_address(site.keys),
                font=f"{BUNDLE_ADDRESS}/{_built('inter-*.woff2').name}",
                icon=f"{BUNDLE_ADDRESS}/{_built('icon-*.svg').name}",
                libraries=_LIBRARIES,
                modules=_modules(),
            )
        )


@route("/version")
class Version(Handler):
    """Tells an open page that iwf answers, that it is still signed in, and whether it is stale."""

    def get(self) -> None:
        self.send_json(_version())
