"""One runner, as the server sees it: whether it is there, and the jobs that wait for it."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, TypeVar

from ..api.runner import Runner
from ..errors import Refusal, unavailable
from . import protocol
from .placement import Machine
from .protocol import Call, Job, Order, Result, Status
from .tables import RunnerRow

if TYPE_CHECKING:
    from .service import Runners

LEAST_FREE_BYTES = 200_000_000
_MOST_SKEW_SECONDS = 60
Value = TypeVar("Value")
log = logging.getLogger(__name__)


class GivenUp(Exception):
    """The runner has not answered, and nobody waits for it any longer."""


@dataclass
class Pending:
    task_id: str
    job: Job
    on_text: Callable[[int, str], None] | None = None
    claim: Callable[[str], None] | None = None
    """May refuse the machine that asks for the job."""
    sent: set[bytes] = field(default_factory=set)
    """The git objects that the runner has sent for it."""
    result: Result | None = None


class Link:
    def __init__(self, runners: "Runners", row: RunnerRow, revoked: bool = False) -> None:
        self._runners, self._changes = runners, runners.engine.changes
        self.row, self.name = row, row.name
        self.revoked = revoked
        self.silent = revoked
        self.status: Status | None = (
            protocol.decode(row.status.encode(), Status) if row.status else None
        )
        self.machine_id: str | None = None
        """Of the runner's data folder. None until this server has heard it."""
        self.hang_up: Callable[[], None] | None = None
        """Set while its connection to the engine is open."""
        self.complaint: str | None = None
        """Why it was last turned away."""
        self.calls: dict[str, Pending] = {}
        self.connected_at = 0.0
        """By the monotonic clock."""
        self._skew = 0.0
        self._silence: asyncio.TimerHandle | None = None
        if not revoked:
            self._expect()

    @property
    def online(self) -> bool:
        return self.hang_up is not None and self.machine_id is not None

    def hear(self, machine_id: str, status: Status) -> None:
        if self.online and machine_id != self.machine_id:
            assert self.status
            self.turn_away(f"A second runner, on {status.host}, tried to use its name and token.")
            raise Refusal(
                f"The runner {self.name} is already connected, from {self.status.host}.",
                "Give each machine its own name and token: iwf runner add NAME",
            )
        if self.machine_id not in (None, machine_id) and not self.silent:
            raise unavailable(f"Another machine was the runner {self.name} a moment ago.", "")
        if not self.online:
            self.complaint = None
        self.machine_id, self.status, self.silent = machine_id, status, False
        self.row.seen_at = time.time()
        self._skew = status.clock - self.row.seen_at
        self._expect()
        self._runners.reconsider(self)

    def turn_away(self, why: str) -> None:
        if why != self.complaint:
            log.warning("Runner %s: %s", self.name, why)
            self.complaint = why
            self._runners.reconsider(self)

    def connected(self, hang_up: Callable[[], None]) -> None:
        self._disconnect()
        self.hang_up = hang_up
        self.connected_at = time.monotonic()
        self._runners.reconsider(self)

    def disconnected(self, hang_up: Callable[[], None]) -> None:
        if self.hang_up == hang_up:
            self.hang_up = None
            self._runners.reconsider(self)

    def fall_silent(self) -> None:
        self.silent = True
        self.close()
        self._runners.reconsider(self)

    def close(self) -> None:
        self._disconnect()
        if self._silence:
            self._silence.cancel()

    def machine(self) -> Machine:
        trusted = self.name in self._runners.trusted
        if not (status := self.status):
            return Machine(self.name, absent="has not connected yet", trusted=trusted)
        full = status.free_bytes < LEAST_FREE_BYTES
        return Machine(
            self.name,
            frozenset(status.labels),
            frozenset(status.runtimes),
            status.slots,
            status.sandbox,
            round(status.load / max(status.cpus, 1), 1),
            None if self.online else "is unreachable",
            "is draining" if self.row.draining else "has a full disk" if full else None,
            trusted,
        )

    def shown(self, busy: int) -> Runner:
        runner = Runner(name=self.name, state="new", busy=busy, problems=self.problems())
        runner.trusted = self.name in self._runners.trusted
        if status := self.status:
            runner.state = "draining" if self.row.draining else "online"
            runner.state = runner.state if self.online else "unreachable"
            runner.host, runner.runtimes, runner.labels = (
                status.host,
                status.runtimes,
                status.labels,
            )
            runner.slots, runner.cpus, runner.load = status.slots, status.cpus, status.load
            runner.free_gb, runner.seen_at = round(status.free_bytes / 1e9, 1), self.row.seen_at
        if self.revoked:
            runner.state = "revoked"
        return runner

    def problems(self) -> list[str]:
        found = [self.complaint, self.status.problem if self.status else None]
        if self.status and self.status.free_bytes < LEAST_FREE_BYTES:
            found.append(
                f"Its disk is full, with under {LEAST_FREE_BYTES / 1e6:g} MB free, so it gets no "
                "new tasks. Free some space there."
            )
        if abs(self._skew) > _MOST_SKEW_SECONDS:
            side = "ahead of" if self._skew > 0 else "behind"
            found.append(
                f"Its clock is {abs(self._skew) / 60:.0f} min {side} the server's. iwf goes by "
                "the server's, but commits made there get wrong dates: set it right."
            )
        return list(filter(None, found))

    def tell(self, order: Order) -> None:
        """For an order whose loss the next heartbeat makes good."""
        if self.online:
            self._runners.engine.spawn(self._send(order, None))

    async def insist(self, order: Order, key: str, done: Callable[[], object]) -> None:
        """Queue an order, and wait until `done`.

        A new connection may mean an engine that has lost its store, so it is then queued again.
        """
        await self._changes.until(lambda: self.machine_id or self.revoked or done())
        while not (self.revoked or done()):
            sending, during = self._runners.engine.spawn(self._send(order, key)), self.connected_at
            try:
                await self._changes.until(
                    lambda: self.connected_at != during or self.revoked or done()  # noqa: B023
                )
            finally:
                sending.cancel()

    async def call(
        self, pending: Pending, kind: type[Value], give_up: Callable[[], object]
    ) -> Value:
        """Have the runner do a job, and return its result."""
        self.calls[call_id := secrets.token_hex(12)] = pending
        try:
            order = Call(call_id, pending.task_id)
            await self.insist(order, call_id, lambda: pending.result or give_up())
        finally:
            del self.calls[call_id]
            if not pending.result:
                self.tell(protocol.Nudge())
        if not pending.result:
            raise GivenUp
        if refusal := pending.result.refusal:
            raise Refusal(f"On the runner {self.name}: {refusal[0]}", refusal[1])
        return self.parse(pending.result.value, kind)

    def pending(self, call_id: str) -> Pending:
        if (pending := self.calls.get(call_id)) and not pending.result:
            return pending
        raise Refusal("That job is no longer wanted.", "", HTTPStatus.GONE)

    def parse(self, data: Any, kind: type[Value] | Any) -> Value:
        try:
            value: Value = protocol.decode(data, kind)
        except ValueError as error:
            raise Refusal(
                f"The runner {self.name} sent what iwf does not understand: {str(error)[:200]}.",
                "Install the same iwf on both machines.",
                HTTPStatus.BAD_REQUEST,
            ) from None
        return value

    async def _send(self, order: Order, key: str | None) -> None:
        await self._runners.bus.send(self.row.id, protocol.encode(order), key)

    def _disconnect(self) -> None:
        hang_up, self.hang_up = self.hang_up, None
        if hang_up:
            hang_up()

    def _expect(self) -> None:
        if self._silence:
            self._silence.cancel()
        loop = asyncio.get_running_loop()
        self._silence = loop.call_later(self._runners.silence_seconds, self.fall_silent)
