"""The runner's process: it says hello, takes orders, and does the jobs that it claims."""

import asyncio
import logging
import signal
import time
from collections.abc import Coroutine
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from weakref import WeakValueDictionary

from filelock import FileLock, Timeout
from msgspec import Raw
from nats.aio.msg import Msg

from ...engine.changes import Signal
from ...errors import Refusal, storage_failed
from ...host.local import Host
from ...host.sandbox import sandbox_problem
from ...worktrees import traces
from .. import protocol
from . import options as machine
from .launches import Launches
from .lines import run_line
from .options import Options
from .twins import Twins
from .uplink import NATS_FAULTS, Uplink

_RETRY_SECONDS = 0.5
_LOOK_FOR_RUNTIMES_SECONDS = 15
_REVOKED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.TOO_MANY_REQUESTS)
"""The server throttles only wrong tokens."""
_NO_ENGINE = (
    "It reaches the server, but not the engine. If a proxy is on the way, let it pass WebSockets."
)
log = logging.getLogger(__name__)


def run(options: Options) -> None:
    token, settings = options.token(), options.settings()
    settings.make_home()
    settings.worktrees.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(settings.home / "lock", timeout=0).acquire()
    except Timeout:
        raise Refusal(
            f"The runner {options.name} already runs on this machine.",
            "Stop that one, or add another with its own name.",
        ) from None

    async def serve() -> None:
        await Runner(options, token).serve()

    with lock:
        asyncio.run(serve())


def try_out(options: Options) -> None:
    """Refuse unless the server would let this runner in."""
    token, settings = options.token(), options.settings()
    settings.make_home()

    async def ask() -> None:
        await Uplink(options, token, "").request("GET", f"/hello/{options.name}")

    asyncio.run(ask())


class Runner:
    def __init__(self, options: Options, token: str) -> None:
        self._options, self._settings = options, options.settings()
        self._uplink = Uplink(options, token, machine.machine_id(self._settings))
        self._host = Host(self._settings)
        self._twins = Twins(self._settings, self._host, self._uplink)
        self._launches = Launches(options, self._settings, self._host, self._twins, self._uplink)
        self._sandbox = not sandbox_problem(self._settings)
        self._runtimes: tuple[float, list[str]] = (-1e9, [])
        self._welcome: protocol.Welcome | None = None
        self._changed, self._nudged = Signal(), asyncio.Event()
        self._orders: dict[bytes, Msg] = {}
        """Those under way."""
        self._lines: dict[str, asyncio.Task[protocol.Ended]] = {}
        self._lanes: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._work: set[asyncio.Task[None]] = set()
        self._failures = 0
        self._said: list[str] = []

    async def serve(self) -> None:
        """Until a signal, or until the server turns it away."""
        await self._host.end_leftover_lines()
        beating = asyncio.create_task(self._beat())
        self._spawn(self._listen())
        for signum in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(signum, beating.cancel)
        try:
            await beating
        except asyncio.CancelledError:
            log.info("Stopped. Its agents go on, and are taken up again at the next start.")

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._work.add(task := asyncio.create_task(work))
        task.add_done_callback(self._work.discard)

    def _lane(self, task_id: str) -> asyncio.Lock:
        return self._lanes.setdefault(task_id, asyncio.Lock())

    def _say(self, problems: list[str]) -> None:
        for problem in problems:
            if problem not in self._said:
                log.warning("%s", problem)
        self._said = problems

    async def _beat(self) -> None:
        pause = _RETRY_SECONDS
        while True:
            self._nudged.clear()
            try:
                pause = (await self._hello()).beat_seconds
            except Refusal as refusal:
                if refusal.status < HTTPStatus.INTERNAL_SERVER_ERROR:
                    if refusal.status in _REVOKED and self._welcome:
                        await asyncio.gather(*map(self._launches.drop, self._launches.known()))
                    raise
                self._say([f"{refusal} The runner keeps trying, and its agents go on."])
                pause = 2 * _RETRY_SECONDS
            with suppress(TimeoutError):
                await asyncio.wait_for(self._nudged.wait(), pause)

    async def _hello(self) -> protocol.Welcome:
        if time.monotonic() > self._runtimes[0] + _LOOK_FOR_RUNTIMES_SECONDS:
            found = machine.offered_runtimes(self._options, self._settings)
            self._runtimes = (time.monotonic(), found)
        status = machine.status_of(self._options, self._settings, self._runtimes[1], self._sandbox)
        status.inputs = {key: one.inputs for key, one in self._launches.shipments.items()}
        status.problem = _NO_ENGINE if self._failures > 3 else None
        # Only what was here before the question can be judged by the answer.
        launches, twins = self._launches.known(), list(self._twins.by_task.values())
        lines = dict(self._lines)
        path, body = f"/hello/{self._options.name}", protocol.encode(status)
        try:
            reply = await self._uplink.request("POST", path, body, seconds=10)
            welcome: protocol.Welcome = protocol.decode(reply, protocol.Welcome)
        except ValueError:
            raise Refusal(f"{self._options.server} is not an iwf.", "Check --server.") from None
        self._uplink.remember(welcome.server)
        self._say(welcome.problems)
        for launch_id, progress in welcome.launches.items():
            self._launches.keep(launch_id, progress)
        for call in lines.keys() - set(welcome.calls):
            lines[call].cancel()
        over = launches - welcome.launches.keys()
        if (left := [twin for twin in twins if twin.key not in welcome.twins]) or over:
            self._spawn(self._tidy(over, left))
        for message in list(self._orders.values()):
            with suppress(*NATS_FAULTS):
                await message.in_progress()
        self._welcome = welcome
        self._changed.notify()
        return welcome

    async def _tidy(self, launches: set[str], twins: list[protocol.Twin]) -> None:
        await asyncio.gather(*map(self._launches.drop, launches))
        for twin in twins:
            async with self._lane(twin.task):
                try:
                    if self._twins.by_task.get(twin.task) is twin:
                        await self._twins.retire(twin)
                except (Refusal, OSError) as error:
                    log.warning("The worktree of task %s stays for now: %s", twin.task, error)

    async def _listen(self) -> None:
        def connected() -> None:
            self._failures = 0
            runtimes = ", ".join(self._runtimes[1])
            log.info(
                "Connected to %s as %s, with: %s",
                self._options.server,
                self._options.name,
                runtimes,
            )

        while True:
            last = self._welcome
            await self._changed.until(lambda: self._welcome is not last)  # noqa: B023
            assert self._welcome
            self._failures += 1
            with suppress(*NATS_FAULTS):
                await self._uplink.listen(self._welcome, self._take, connected)
            await asyncio.sleep(_RETRY_SECONDS)
            self._nudged.set()

    async def _take(self, message: Msg) -> None:
        key = message.data
        again, self._orders[key] = key in self._orders, message
        if not again:
            self._spawn(self._obey(key, protocol.decode(message.data, protocol.Order)))

    async def _obey(self, key: bytes, order: protocol.Order) -> None:
        """An order is acknowledged once it is done. One that is not comes again."""
        done = True
        try:
            match order:
                case protocol.Call():
                    async with self._lane(order.task):
                        await self._answer(order)
                case protocol.Input():
                    await self._launches.feed(order)
                case protocol.Stop():
                    await self._launches.stop(order.launch)
                case protocol.Nudge():
                    self._nudged.set()
        except Refusal as refusal:
            if not (done := refusal.status in (HTTPStatus.GONE, HTTPStatus.NOT_FOUND)):
                log.warning("%s", refusal)
        except OSError as error:
            log.warning("%s", storage_failed(error))
            done = False
        finally:
            message = self._orders.pop(key)
        if done:
            with suppress(*NATS_FAULTS):
                await message.ack()

    async def _answer(self, call: protocol.Call) -> None:
        path = f"/calls/{call.id}"
        job: protocol.Job = protocol.decode(await self._uplink.insist("GET", path), protocol.Job)
        try:
            result = protocol.Result(Raw(protocol.encode(await self._do(call, job))))
        except Exception as error:
            refusal = _as_refusal(error)
            if refusal.status != HTTPStatus.GONE:
                log.warning("Task %s: %s", call.task, refusal)
            result = protocol.Result(refusal=(refusal.cause[-20_000:], refusal.remedy))
        await self._uplink.insist("POST", path, protocol.encode(result))

    async def _do(self, call: protocol.Call, job: protocol.Job) -> object:
        if isinstance(job, protocol.Sync):
            twin = self._twins.by_task.get(call.task)
            if twin and (worktree := self._twins.worktree(twin)).exists:
                await traces.end(worktree)  # of a line that a killed runner left
            return await self._twins.sync(call.id, job, self._launches.is_busy(call.task))
        if isinstance(job, protocol.HasCommands):
            return await self._host.process(job.launch).has_commands()
        if not (twin := self._twins.by_task.get(call.task)):
            raise Refusal("The task's worktree is gone.", "Resume the task to have it built again.")
        if isinstance(job, protocol.Spawn):
            return await self._launches.spawn(job)
        place = (self._twins.as_task(twin), self._twins.worktree(twin))
        line = asyncio.create_task(run_line(call.id, job, *place, self._host, self._uplink))
        self._lines[call.id] = line
        await asyncio.wait([line])
        del self._lines[call.id]
        if line.cancelled():
            raise Refusal("The line is no longer wanted.", "", HTTPStatus.GONE)
        return line.result()


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, OSError):
        return storage_failed(error)
    log.exception("A job failed")
    return Refusal(f"iwf failed ({error!r}).", "The runner's log has the details.")
