"""A phone on a 10 Mbit/s line with a round trip of 60 ms, through Caddy, under a sub-path."""

import asyncio
import shutil
import statistics
import threading
import time

from tests.support import browser
from tests.support.proxy import HOST, phone, tls_proxy

from .rig import rig

BYTES_PER_SECOND = 10e6 / 8
ONE_WAY_SECONDS = 0.03
RUNS = 5
QUESTION = "Should the notes be brief or detailed?"
# On each frame, since Playwright's own waiting looks only a few times a second.
SEEN_AT = """(text) => {
    const has = (root) => root.textContent?.includes(text) ||
        [...root.querySelectorAll("*")].some(({ shadowRoot }) => shadowRoot && has(shadowRoot));
    return [...document.querySelectorAll("body > div")].some(has) && Date.now();
}"""


class Line:
    """Delays and meters TCP. The browser's own throttling leaves websockets out."""

    def __init__(self, target_port):
        self._target_port = target_port
        self._free_at = {"up": 0.0, "down": 0.0}
        self._era = 0
        self.connected = True
        self.received = 0
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        starting = asyncio.start_server(self._join, "127.0.0.1", 0)
        self._server = asyncio.run_coroutine_threadsafe(starting, self._loop).result()
        self.port = self._server.sockets[0].getsockname()[1]

    def cut(self):
        """As in a phone's sleep: open connections go silent, and are reset when next used."""
        self.connected = False
        self._era += 1

    async def _join(self, reader, writer):
        if self.connected:
            await asyncio.sleep(2 * ONE_WAY_SECONDS)  # TCP's handshake
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._target_port)
            ways = self._carry(reader, far_writer, "up"), self._carry(far_reader, writer, "down")
            tasks = [asyncio.create_task(way) for way in ways]
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.sleep(
                max(0, self._free_at["down"] - self._loop.time()) + 2 * ONE_WAY_SECONDS
            )
            far_writer.close()
        writer.close()

    async def _carry(self, reader, writer, way):
        era = self._era
        while data := await _read(reader):
            if era != self._era:
                if way == "up" and self.connected:
                    return
                continue
            self.received += len(data) * (way == "down")
            start = max(self._free_at[way], self._loop.time())
            self._free_at[way] = start + len(data) / BYTES_PER_SECOND
            self._loop.call_at(self._free_at[way] + ONE_WAY_SECONDS, _hand_over, writer, data)


async def _read(reader):
    try:
        return await reader.read(16384)
    except ConnectionError:
        return b""


def _hand_over(writer, data):
    if not writer.is_closing():
        writer.write(data)


def seconds_until(page, text, action):
    start = time.time()
    action()
    return page.wait_for_function(SEEN_AT, arg=text).json_value() / 1000 - start


def measure():
    path = next(filter(None, map(shutil.which, browser.NAMES)))
    with (
        rig(files=10) as (iwf, repo),
        tls_proxy("caddy", iwf.folder / "proxy", iwf.server.url, "/iwf") as port,
        browser.chromium(path) as chromium,
        phone(chromium, iwf.folder / "phone") as page,
    ):
        line = Line(port)
        url = f"https://{HOST}:{line.port}/iwf"
        iwf.client.network.set(public_url=url)
        for number in range(20):
            iwf.add(repo, f"Task {number}", start=False)
        iwf.reviewed(repo, "true", title="Mend the basket")

        def load(action):
            line.received = 0
            took = seconds_until(page, "Mend the basket", action)
            page.wait_for_timeout(500)
            return took, line.received / 1000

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
            line.connected = True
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
