"""The server's connection to JetStream: one work queue of orders, and one of reports."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import nats
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import api
from nats.js.errors import NotFoundError

from ..engine.changes import Signal
from ..engine.engine import Engine
from ..errors import Refusal, unavailable
from .broker import Broker
from .cluster import Cluster
from .gateway import Subjects

_RETRY_SECONDS = 0.5
_ACK_SECONDS = 5
_REPORTS_IN_FLIGHT = 128
_MOST_WAITING = {"orders": 10_000, "reports": 200}
"""Messages of one runner. A report may hold a megabyte."""
_FAULTS = (nats.errors.Error, OSError, TimeoutError)
log = logging.getLogger(__name__)


class Bus:
    def __init__(self, engine: Engine, receive: Callable[[str, bytes], None]) -> None:
        """`receive` gets a runner's id and a report. After an OSError it gets that one again."""
        self._settings, self._receive = engine.settings, receive
        self._name = f"iwf_{engine.keys.derive('streams')[:12]}"
        self._broker = Broker(engine.settings, f"t{engine.keys.derive('broker')}")
        self._client: Client | None = None
        self._changed = Signal()
        self._last_error: Exception | None = None
        self.problem: Refusal | None = None
        self._running = engine.spawn(self._run())

    def close(self) -> None:
        self._running.cancel()
        self._broker.close()

    def subjects(self, runner_id: str) -> Subjects:
        orders, reports, inbox = (
            f"{self._name}.{kind}.{runner_id}" for kind in ("orders", "reports", "inbox")
        )
        return Subjects(orders, reports, inbox, f"{self._name}_orders", runner_id)

    async def ready(self) -> Client:
        """Refuses if the engine cannot be used."""
        await self._changed.until(lambda: self._client or self.problem)
        if not self._client:
            assert self.problem
            raise self.problem
        return self._client

    async def send(self, runner_id: str, data: bytes, key: str | None) -> None:
        """Returns once the engine has stored it. It drops a recent repeat of the same `key`."""
        headers: dict[str, Any] | None = {"Nats-Msg-Id": f"{runner_id} {key}"} if key else None
        while True:
            await self._changed.until(lambda: self._client)
            with suppress(*_FAULTS):
                if self._client:
                    subject = self.subjects(runner_id).orders
                    await self._client.jetstream().publish(subject, data, headers=headers)
                    return
            await asyncio.sleep(_RETRY_SECONDS)

    async def dial(
        self, runner_id: str
    ) -> tuple[asyncio.StreamReader, asyncio.StreamWriter, dict[str, Any]]:
        """A connection for a runner, on which its orders wait."""
        client, subjects = await self.ready(), self.subjects(runner_id)
        consumer = api.ConsumerConfig(
            durable_name=subjects.consumer,
            filter_subject=subjects.orders,
            deliver_subject=f"{subjects.inbox}.orders",
            ack_wait=_ACK_SECONDS,
        )
        try:
            await client.jetstream().add_consumer(subjects.stream, consumer)
            if not (url := client.connected_url):
                raise ConnectionResetError("the connection is closed")
            async with asyncio.timeout(10):
                return await self._cluster.dial(url)
        except (*_FAULTS, ValueError) as error:
            raise self._unusable(error) from None

    async def forget(self, runner_id: str) -> None:
        subjects = self.subjects(runner_id)
        with suppress(Refusal, *_FAULTS):
            stream = (await self.ready()).jetstream()
            await stream.purge_stream(subjects.stream, subject=subjects.orders)
            await stream.delete_consumer(subjects.stream, subjects.consumer)

    async def _run(self) -> None:
        failures = 0
        while True:
            client, closed = Client(), asyncio.Event()
            try:
                await self._connect(client, closed)
                self._client, self.problem, failures = client, None, 0
                self._changed.notify()
                await closed.wait()
                log.warning("The connection to the runners' engine was lost. iwf makes a new one.")
            except (Refusal, ValueError, *_FAULTS) as error:
                self.problem = error if isinstance(error, Refusal) else self._unusable(error)
                if not failures:
                    log.warning("%s", self.problem)
                failures += 1
            finally:
                self._client = None
                self._changed.notify()
                if client.is_connected:
                    with suppress(*_FAULTS):
                        await client.close()
            await asyncio.sleep(min(0.1 * 2 ** min(failures, 6), 5))

    async def _connect(self, client: Client, closed: asyncio.Event) -> None:
        async def on_error(error: Exception) -> None:
            self._last_error = error

        async def on_close() -> None:
            closed.set()

        self._last_error = None
        addresses = self._settings.get("NATS_URL") or await self._broker.url()
        self._cluster = Cluster(self._settings, addresses)
        await client.connect(
            self._cluster.urls,
            error_cb=on_error,
            closed_cb=on_close,
            allow_reconnect=False,
            max_reconnect_attempts=1,
            reconnect_time_wait=0,
            ping_interval=10,
            **self._cluster.options(),
        )
        stream, reports = client.jetstream(), f"{self._name}_reports"
        for kind, most in _MOST_WAITING.items():
            config = api.StreamConfig(
                name=f"{self._name}_{kind}",
                subjects=[f"{self._name}.{kind}.*"],
                retention=api.RetentionPolicy.WORK_QUEUE,
                num_replicas=int(self._settings.get("NATS_REPLICAS") or 1),
                # One runner that floods is held back, and no other.
                max_msgs_per_subject=most,
                discard=api.DiscardPolicy.NEW,
                discard_new_per_subject=True,
            )
            try:
                await stream.update_stream(config)
            except NotFoundError:
                await stream.add_stream(config)
        # A new consumer starts with what the last one left unacknowledged, and keeps the order.
        with suppress(NotFoundError):
            await stream.delete_consumer(reports, "server")
        await stream.subscribe(
            f"{self._name}.reports.*",
            stream=reports,
            durable="server",
            cb=self._deliver,
            manual_ack=True,
            pending_bytes_limit=2 * _REPORTS_IN_FLIGHT * client.max_payload,
            config=api.ConsumerConfig(max_ack_pending=_REPORTS_IN_FLIGHT),
        )

    async def _deliver(self, message: Msg) -> None:
        try:
            self._receive(message.subject.rpartition(".")[2], message.data)
        except (OSError, Refusal) as error:
            log.warning("A runner's report waits: %s", error)
            await message.nak(_ACK_SECONDS)
            return
        except Exception:
            log.exception("A runner's report was dropped")
        await message.ack()

    def _unusable(self, error: Exception) -> Refusal:
        words = str(self._last_error or error) or type(error).__name__
        remedy = "iwf starts it again by itself."
        if self._settings.get("NATS_URL"):
            remedy = "Check IWF_NATS_URL and its credentials, and that the account has JetStream."
        return unavailable(f"The runners' NATS server cannot be used: {words}.", remedy)
