"""Retake the pictures in docs/images from `iwf demo`: python -m scripts.screenshots"""

import shutil
import tempfile

from iwf.client import Client
from iwf.client.server import running_server
from iwf.settings import Settings
from tests.support import browser
from tests.support.instance import ROOT, Instance, eventually


def main(folder):
    iwf = Instance(folder)
    settings = Settings(iwf.home / "demo")
    iwf.spawn("iwf", "demo", "--no-open")
    try:
        eventually(lambda: "Sign in" in iwf.log)
        tasks = Client(settings).task
        asking = tasks.wait(tasks.list()[1].id)
        path = next(filter(None, map(shutil.which, browser.NAMES)))
        query = f"?task={asking.id}"
        with (
            browser.chromium(path) as chromium,
            browser.signed_in(chromium, running_server(settings), query) as page,
        ):
            page.get_by_role("button", name="Detailed", exact=True).wait_for()
            page.wait_for_timeout(800)
            page.screenshot(path=ROOT / "docs" / "images" / "board.png")
    finally:
        iwf.run("stop", "--agents", env={"IWF_HOME": str(settings.home)})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
