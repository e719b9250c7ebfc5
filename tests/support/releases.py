"""A project's latest release, served on loopback."""

import hashlib
import json
from contextlib import contextmanager

from .local_http import serving


class Releases:
    def __init__(self):
        self.url = self.tag = ""
        self.files = {}
        self.asked = []

    def publish(self, tag, name, content):
        line = f"{hashlib.sha256(content).hexdigest()}  {name}\n"
        self.tag, self.files = tag, {name: content, "SHA256SUMS": line.encode()}

    def answer(self, path, *_):
        self.asked.append(path)
        folder, _, name = path.rpartition("/")
        if path == "/latest":
            assets = [
                {"name": n, "browser_download_url": f"{self.url}/moved/{n}"} for n in self.files
            ]
            return 200, json.dumps({"tag_name": self.tag, "assets": assets}).encode()
        if folder == "/moved":
            return 302, b"", {"Location": f"/files/{name}"}
        return (200, self.files[name]) if name in self.files else (404, b"")


@contextmanager
def release_server():
    releases = Releases()
    with serving(releases.answer) as releases.url:
        yield releases
