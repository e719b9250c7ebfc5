"""A phone on a 10 Mbit/s line with a round trip of 60 ms, through Caddy, under a sub-path."""

import shutil
import statistics
import time
from urllib.parse import urlsplit

from msgspec.structs import replace

from tests.support import browser
from tests.support.proxy import HOST, phone, tls_proxy
from tests.support.relay import relayed

from .rig import rig

BITS_PER_SECOND = 10e6
ROUND_TRIP_SECONDS = 0.06
RUNS = 5
QUESTION = "Should the notes be brief or detailed?"
# On each frame, since Playwright's own waiting looks only a few times a second.
SEEN_AT = """(text) => {
    const has = (root) => root.textContent?.includes(text) ||
        [...root.querySelectorAll("*")].some(({ shadowRoot }) => shadowRoot && has(shadowRoot));
    return [...document.querySelectorAll("body > div")].some(has) && Date.now();
}"""


def seconds_until(page, text, action):
    start = time.time()
    action()
    return page.wait_for_function(SEEN_AT, arg=text).json_value() / 1000 - start


def measure():
    path = next(filter(None, map(shutil.which, browser.NAMES)))
    with (
        rig(files=10) as (iwf, repo),
        tls_proxy("caddy", iwf.folder / "proxy", iwf.server.url, "/iwf") as port,
        relayed(
            replace(iwf.server, url=f"//{HOST}:{port}"), ROUND_TRIP_SECONDS, BITS_PER_SECOND
        ) as (line, near),
        browser.chromium(path) as chromium,
        phone(chromium, iwf.folder / "phone") as page,
    ):
        url = f"https://{HOST}:{urlsplit(near.url).port}/iwf"
        iwf.client.network.set(public_url=url)
        for number in range(20):
            iwf.add(repo, f"Task {number}", start=False)
        iwf.reviewed(repo, "true", title="Mend the basket")

        def load(action):
            line.bytes_down = 0
            took = seconds_until(page, "Mend the basket", action)
            page.wait_for_timeout(500)
            return took, line.bytes_down / 1000

        link = iwf.client.device.pair().link
        yield (
            "Pairing to a usable page",
            "{:.2f} s, {:.0f} kB".format(*load(lambda: page.goto(link, wait_until="commit"))),
        )
        reloads = [load(lambda: page.reload(wait_until="commit")) for _ in range(RUNS)]
        yield (
            "Reload",
            "{:.2f} s, {:.0f} kB".format(*map(statistics.median, zip(*reloads, strict=True))),
        )

        def wake():
            line.up = True
            page.evaluate("dispatchEvent(new Event('online'))")

        wakes = []
        for _ in range(3):
            task = iwf.add(repo, "Please ask", title="Notes", runtime="demo", start=False)
            page.goto(f"{url}/?task={task.id}")
            page.get_by_label("Task title").wait_for()
            line.cut()
            iwf.wait(iwf.task.start(task.id), "waiting")
            wakes.append(seconds_until(page, QUESTION, wake))
            iwf.task.discard(task.id)
        yield "The network's return to the missed question", f"{statistics.median(wakes):.2f} s"
