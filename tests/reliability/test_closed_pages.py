import signal
import time

from playwright.sync_api import expect

from tests.support import browser as browsing
from tests.support.instance import eventually

from .prelude import with_prelude

COUNTING = """
import asyncio, pathlib, signal
def count(*_):
    feeds = [t for t in asyncio.all_tasks() if "_keep_feeding" in t.get_coro().__qualname__]
    pathlib.Path("feeds").write_text(str(len(feeds)))
signal.signal(signal.SIGUSR1, count)
"""


def test_nothing_is_fed_to_a_page_that_has_closed(new_iwf, repo, browser):
    iwf = with_prelude(new_iwf(), COUNTING).start()

    def feeds():
        (file := iwf.folder / "feeds").unlink(missing_ok=True)
        iwf.process.send_signal(signal.SIGUSR1)
        time.sleep(0.3)
        return int(eventually(lambda: file.exists() and file.read_text()))

    task = iwf.reviewed(repo, "echo Written > a")
    with browsing.signed_in(browser, iwf.server, f"?task={task.id}&view=diff") as page:
        expect(page.get_by_text("Written", exact=True)).to_be_visible()
        assert feeds() > 1
    eventually(lambda: feeds() == 0)
