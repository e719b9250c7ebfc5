"""A runner's two ways to the server, both through iwf's own port: HTTP, and the engine."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
import msgspec
import nats
from nats.aio import client as nats_client
from nats.aio.msg import Msg
from nats.aio.transport import WebSocketTransport

from ...engine.changes import Signal
from ...errors import Refusal, unavailable
from .. import protocol
from .options import Options

_RETRY_SECONDS = 0.5
_BATCH_SECONDS = 0.015
_MOST_CHUNK_BYTES = 256 * 1024
_PASSING = (502, 503, 504)
NATS_FAULTS = (nats.errors.Error, aiohttp.ClientError, OSError, TimeoutError)
log = logging.getLogger(__name__)


class Uplink:
    def __init__(self, options: Options, token: str, machine_id: str) -> None:
        self._url = f"{options.server}/runners"
        self._headers = {
            "Authorization": f"Bearer {token}",
            protocol.VERSION_HEADER: protocol.VERSION,
            protocol.MACHINE_HEADER: machine_id,
        }
        parts = urlsplit(options.server)
        proxy = None if proxy_bypass(parts.netloc) else getproxies().get(parts.scheme)
        self._tls = httpx.create_ssl_context()
        self._http = httpx.AsyncClient(
            headers=self._headers, proxy=proxy, trust_env=False, verify=self._tls
        )
        _use_proxy(proxy)
        self._client: nats_client.Client | None = None
        self._subject = ""
        self._changed = Signal()
        self._reports: deque[tuple[bytes, asyncio.Future[None]]] = deque()
        self._sending: asyncio.Task[None] | None = None
        self.chunk_bytes = _MOST_CHUNK_BYTES
        """As Base64 and with its envelope, this much fits in one of the engine's messages."""

    def remember(self, server: str) -> None:
        self._headers[protocol.SERVER_HEADER] = self._http.headers[protocol.SERVER_HEADER] = server

    async def request(
        self,
        method: str,
        path: str,
        body: bytes | Path = b"",
        into: Path | None = None,
        seconds: float = 20,
    ) -> bytes:
        """One try. What may pass by itself, such as a cut, is a refusal with the status 503."""
        timeout = httpx.Timeout(seconds, connect=5, pool=None)
        size, content = (
            (body.stat().st_size, _chunks(body)) if isinstance(body, Path) else (len(body), body)
        )
        headers = {"Content-Length": str(size)}
        try:
            async with self._http.stream(
                method, self._url + path, content=content, headers=headers, timeout=timeout
            ) as response:
                if not response.is_success:
                    raise self._refusal(response.status_code, await response.aread())
                if not into:
                    return await response.aread()
                with into.open("wb") as file:
                    async for chunk in response.aiter_bytes():
                        file.write(chunk)
                return b""
        except httpx.TransportError as error:
            why = str(error) or type(error).__name__
            raise unavailable(
                f"{self._url.removesuffix('/runners')} cannot be reached: {why}.", ""
            ) from None

    async def insist(
        self, method: str, path: str, body: bytes | Path = b"", into: Path | None = None
    ) -> bytes:
        """The same, through any cut. A large bundle may take long, so only a cut ends a try."""
        while True:
            await self._changed.until(lambda: self._client)
            trying = asyncio.create_task(self.request(method, path, body, into, seconds=900))
            trying.add_done_callback(lambda _: self._changed.notify())
            during = self._client
            try:
                await self._changed.until(lambda: trying.done() or self._client is not during)  # noqa: B023
                if trying.done():
                    return trying.result()
            except Refusal as refusal:
                if refusal.status != HTTPStatus.SERVICE_UNAVAILABLE:
                    raise
                await asyncio.sleep(_RETRY_SECONDS)
            finally:
                trying.cancel()

    async def report(self, report: protocol.Report) -> None:
        """Returns once the engine has stored it."""
        stored = asyncio.get_running_loop().create_future()
        self._reports.append((protocol.encode(report), stored))
        if not self._sending or self._sending.done():
            self._sending = asyncio.create_task(self._send_reports())
        await stored

    async def _send_reports(self) -> None:
        """Many in one message, so that the server's work does not grow with the rate of lines."""
        while self._reports:
            batch = [self._reports.popleft()]
            room = self.chunk_bytes - len(batch[0][0])
            while self._reports and (room := room - len(self._reports[0][0]) - 1) > 0:
                batch.append(self._reports.popleft())
            await self._publish(b"[%b]" % b",".join(data for data, _ in batch))
            for _, stored in batch:
                if not stored.done():
                    stored.set_result(None)
            if room > 0:
                await asyncio.sleep(_BATCH_SECONDS)

    async def _publish(self, data: bytes) -> None:
        while True:
            await self._changed.until(lambda: self._client)
            with suppress(*NATS_FAULTS):
                if self._client:
                    await self._client.jetstream().publish(self._subject, data)
                    return
            await asyncio.sleep(_RETRY_SECONDS)

    async def listen(
        self,
        welcome: protocol.Welcome,
        on_order: Callable[[Msg], Awaitable[None]],
        on_connected: Callable[[], None],
    ) -> None:
        """Take orders from the engine, until the connection is lost."""
        client, lost = nats_client.Client(), asyncio.Event()

        async def on_error(error: Exception) -> None:
            log.debug("The engine: %r", error)
            if not isinstance(error, nats.errors.SlowConsumerError):
                lost.set()

        async def on_close() -> None:
            lost.set()

        secure: dict[str, Any] = {"tls": self._tls} if self._url.startswith("https") else {}
        try:
            async with asyncio.timeout(15):
                await client.connect(
                    f"ws{self._url.removeprefix('http')}/nats",
                    ws_connection_headers={name: [v] for name, v in self._headers.items()},
                    inbox_prefix=welcome.inbox,
                    allow_reconnect=False,
                    max_reconnect_attempts=1,
                    reconnect_time_wait=0,
                    connect_timeout=10,
                    ping_interval=math.ceil(welcome.beat_seconds),
                    max_outstanding_pings=4,
                    error_cb=on_error,
                    disconnected_cb=on_close,
                    closed_cb=on_close,
                    **secure,
                )
            self._client, self._subject = client, welcome.reports
            self.chunk_bytes = min(_MOST_CHUNK_BYTES, client.max_payload // 2)
            await client.subscribe(f"{welcome.inbox}.orders", cb=on_order)
            self._changed.notify()
            on_connected()
            await lost.wait()
        finally:
            self._client = None
            self._changed.notify()
            with suppress(*NATS_FAULTS):
                async with asyncio.timeout(1):
                    await client.close()
            await _Transport.close_sessions()

    def _refusal(self, status: int, body: bytes) -> Refusal:
        try:
            error = msgspec.json.decode(body)["error"]
            return Refusal(error["cause"], error["remedy"], status)
        except (msgspec.DecodeError, KeyError, TypeError):
            cause = f"{self._url} answered with the status {status}, and not as iwf does."
            remedy = "Check --server, and any proxy on the way."
            # A proxy may say anything while the server is away.
            passes = status in _PASSING or self._subject
            return Refusal(cause, remedy, HTTPStatus.SERVICE_UNAVAILABLE if passes else status)


async def _chunks(path: Path) -> AsyncIterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(_MOST_CHUNK_BYTES):
            yield chunk


class _Transport(WebSocketTransport):
    """The client library's own knows no proxy, and leaves its session open after a cut."""

    proxy: str | None = None
    sessions: list[aiohttp.ClientSession] = []

    def __init__(self, ws_headers: dict[str, list[str]] | None = None) -> None:
        super().__init__(ws_headers)
        self.sessions.append(self._client)
        self._client = aiohttp.ClientSession(proxy=self.proxy)
        self.sessions.append(self._client)

    @classmethod
    async def close_sessions(cls) -> None:
        while cls.sessions:
            await cls.sessions.pop().close()


def _use_proxy(proxy: str | None) -> None:
    _Transport.proxy = proxy
    vars(nats_client)["WebSocketTransport"] = _Transport
