"""iwf's built JavaScript, font and icon."""

import mimetypes
from importlib.resources import files
from pathlib import Path

from ..errors import missing
from .handlers import Handler
from .routes import route

DIST = Path(str(files("iwf.assets") / "dist"))
BUNDLE_ADDRESS = "static/extensions/iwf"


@route(f"/{BUNDLE_ADDRESS}/{{name*}}", audience="cookie")
class Bundle(Handler):
    """The built files have their content's hash in their names, so they can be kept for ever."""

    def get(self, name: str) -> None:
        path = next((path for path in DIST.iterdir() if path.name == name), None)
        if path is None:
            raise missing("There is no such file.", "Reload the page.")
        self.set_header("Content-Type", mimetypes.guess_type(path)[0] or "application/octet-stream")
        self.set_header("Cache-Control", "private, max-age=31536000, immutable")
        self.write(path.read_bytes())
