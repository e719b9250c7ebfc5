"""What makes the page an app: its manifest, icons and service worker."""

import hashlib
import mimetypes
from importlib.resources import files
from pathlib import Path

from ..access.keys import Keys, same
from ..errors import Refusal, missing
from .handlers import Handler, notice, signed_out
from .routes import route

_OUT_OF_REACH = Refusal(
    "iwf is out of reach",
    "Check that this device is online, that Tailscale or your VPN is on, and that the computer is "
    "awake. This page comes back by itself.",
)
_FILES = {path.name: path.read_bytes() for path in Path(str(files("iwf.assets") / "app")).iterdir()}
_FILES["offline.html"] = notice(_OUT_OF_REACH, returns=True)
VERSION = hashlib.sha256(b"".join(_FILES[name] for name in sorted(_FILES))).hexdigest()


def files_address(keys: Keys) -> str:
    """Phones fetch icons without cookies, so the address is the credential for these files."""
    return f"installed/{_key(keys)}"


def _key(keys: Keys) -> str:
    return keys.derive(f"app files {VERSION}")[:24]


@route("/installed/{key}/{name}", audience="anyone", max_bytes=1000)
class AppFile(Handler):
    def get(self, key: str, name: str) -> None:
        if not same(key, _key(self.site.keys)):
            raise signed_out()
        if name not in _FILES:
            raise missing("There is no such file.", "Reload the page.")
        self.set_header("Content-Type", mimetypes.guess_type(name)[0] or "text/plain")
        self.set_header("Cache-Control", "private, max-age=31536000, immutable")
        self.write(_FILES[name])


@route("/worker.js", audience="cookie")
class Worker(Handler):
    """At the root, because a service worker governs only the folder that it comes from."""

    def get(self) -> None:
        self.set_header("Content-Type", "text/javascript")
        self.set_header("Cache-Control", "no-cache")
        source = _FILES["worker.js"].decode()
        self.write(source.replace("{{ files }}", files_address(self.site.keys)))


@route("/manifest.webmanifest", audience="cookie")
class Manifest(Handler):
    def get(self) -> None:
        folder = files_address(self.site.keys)
        icons = [("icon-192", 192, "any"), ("icon-512", 512, "any"), ("full-512", 512, "maskable")]
        self.write(
            {
                "name": "iwf",
                "short_name": "iwf",
                "description": "Launch, steer and review your coding agents.",
                "start_url": "./",
                "scope": "./",
                "display": "standalone",
                "background_color": "#111214",
                "theme_color": "#111214",
                "icons": [
                    {
                        "src": f"{folder}/{name}.png",
                        "sizes": f"{size}x{size}",
                        "type": "image/png",
                        "purpose": purpose,
                    }
                    for name, size, purpose in icons
                ],
            }
        )
        self.set_header("Content-Type", "application/manifest+json")
        self.set_header("Cache-Control", "no-cache")
