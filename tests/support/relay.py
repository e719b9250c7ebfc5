"""A network between the browser and a server under test, which can be slow or go dead."""

import asyncio
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from msgspec.structs import replace

_TLS_DATA = b"\x17"


class Relay:
    def __init__(self, port, round_trip, bits_per_second):
        self._port, self._delay, self._rate = port, round_trip / 2, bits_per_second
        self._era = 0
        self._deliveries = set()
        self._line_free_at = 0
        self._far_ends = []
        self.up = True
        self.bytes_down = 0

    def cut(self):
        """Open connections go silent for good without closing, as those of a sleeping phone do."""
        self.up = False
        self._era += 1

    def time_out(self):
        """The server's side gives up on what was cut. The browser is not told."""
        for loop, writer in self._far_ends:
            loop.call_soon_threadsafe(writer.close)

    async def connect(self, reader, writer):
        with suppress(OSError, asyncio.CancelledError):
            if self.up:
                era = self._era
                await asyncio.sleep(2 * self._delay)  # the TCP handshake
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
                self._far_ends.append((asyncio.get_running_loop(), far_writer))
                up, down = (reader, far_writer, era, False), (far_reader, writer, era, True)
                await asyncio.gather(self._carry(*up), self._carry(*down))
        writer.close()

    async def _carry(self, reader, writer, era, down):
        under_way = asyncio.Queue()

        async def deliver():
            while True:
                due, data = await under_way.get()
                await asyncio.sleep(due - time.monotonic())
                if not data:
                    return writer.close()
                writer.write(data)

        delivery = asyncio.create_task(deliver())
        self._deliveries.add(delivery)
        delivery.add_done_callback(self._deliveries.discard)
        data = True
        while data:
            data = await reader.read(16384)
            sent = time.monotonic()
            if era != self._era:
                # A real peer answers a new request on a connection that it has forgotten by
                # resetting it; only the websocket, which sends none, stays in the dark.
                if down and not data:
                    return
                if not data or (self.up and data.startswith(_TLS_DATA)) or data.startswith(b"GET "):
                    delivery.cancel()
                    raise ConnectionResetError
                continue
            if down:
                self.bytes_down += len(data)
                sent = max(sent, self._line_free_at) + 8 * len(data) / self._rate
                self._line_free_at = sent
            under_way.put_nowait((sent + self._delay, data))
        await delivery


@contextmanager
def relayed(server, round_trip=0.0, bits_per_second=float("inf")):
    """Gives the relay, and the server as it is reached through it."""
    relay = Relay(urlsplit(server.url).port, round_trip, bits_per_second)
    started = Future()

    async def serve():
        listener = await asyncio.start_server(relay.connect, "127.0.0.1", 0)
        ended = Future()
        started.set_result((listener.sockets[0].getsockname()[1], ended))
        await asyncio.wrap_future(ended)
        listener.close()

    # On a thread of its own, as Playwright keeps this one's event loop.
    thread = threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    port, ended = started.result()
    try:
        yield relay, replace(server, url=f"http://127.0.0.1:{port}")
    finally:
        ended.set_result(None)
        thread.join()
