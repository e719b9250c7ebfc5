"""All that a runner can reach. Its token opens these routes, for its own jobs, and nothing else."""

import asyncio
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from tornado.iostream import StreamClosedError
from tornado.web import stream_request_body
from tornado.websocket import WebSocketClosedError

from ..access.keys import same
from ..attachments.service import Attachments
from ..errors import Refusal, forbidden, missing, storage_failed, unavailable
from ..git.repository import Repository
from ..web.handlers import Handler, Socket, client_address
from ..web.rest import RestHandler
from ..web.routes import route
from ..web.site import Caller
from ..workspaces.service import Workspaces
from . import bundles, protocol, reports
from .gateway import MAX_MESSAGE_BYTES, Gateway, Trespass
from .link import Link
from .service import Runners

if TYPE_CHECKING:
    from .remote_host import RemoteHost

_CHUNK_BYTES = 1024 * 1024
log = logging.getLogger(__name__)


@contextmanager
def _counting_wrong(handler: Handler, token: str) -> Iterator[None]:
    try:
        yield
    except Refusal:
        address, wrong = client_address(handler.request), handler.site.wrong_tokens
        wrong.check(address)
        wrong.failed(address, token)
        log.warning("A runner or its agent, at %s, gave a wrong or revoked token.", address)
        raise


class RunnerHandler(Handler):
    def prepare(self) -> None:
        headers = self.request.headers
        self.runners = self.engine.service(Runners)
        token = headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            with _counting_wrong(self, token):
                self.host: RemoteHost = self.runners.authenticate(token)
        except Refusal:
            # The runner would take it for a revocation, and end its agents.
            if headers.get(protocol.SERVER_HEADER, self.runners.mark) != self.runners.mark:
                raise unavailable("Another iwf answers at the server's address.", "") from None
            raise
        self.machine_id = headers.get(protocol.MACHINE_HEADER, "")[:100]
        if (version := headers.get(protocol.VERSION_HEADER, "")[:40]) != protocol.VERSION:
            refusal = Refusal(
                f"The runner has iwf {version}, and the server has {protocol.VERSION}.",
                "Install the same version on both, and start the runner again. Its agents go on.",
                HTTPStatus.UPGRADE_REQUIRED,
            )
            self.link.turn_away(str(refusal))
            raise refusal

    @property
    def link(self) -> Link:
        return self.host.link

    def check_machine(self) -> None:
        if self.machine_id != self.link.machine_id:
            raise Refusal("The runner has yet to say hello.", "", HTTPStatus.SERVICE_UNAVAILABLE)


@stream_request_body
class Receiver(RunnerHandler):
    """No body is read before the token is checked."""

    def prepare(self) -> None:
        self.body = bytearray()
        super().prepare()

    def data_received(self, chunk: bytes) -> None:
        self.body += chunk

    async def send_path(self, path: Path) -> None:
        self.set_header("Content-Type", "application/octet-stream")
        with path.open("rb") as file, suppress(StreamClosedError):
            self.set_header("Content-Length", path.stat().st_size)
            while not self.link.revoked and (chunk := file.read(_CHUNK_BYTES)):
                self.write(chunk)
                await self.flush()


@route("/runners/hello/{name}", audience="anyone", max_bytes=1_000_000)
class Hello(Receiver):
    def get(self, name: str) -> None:
        if name.lower() != self.link.name:
            self.link.turn_away(f"Its token was given with the name {name[:40]!r}.")
            raise forbidden(
                f"This token is for the runner {self.link.name}.", f"Use --name {self.link.name}."
            )

    def post(self, name: str) -> None:
        self.get(name)
        self.link.hear(self.machine_id, self.link.parse(self.body, protocol.Status))
        self.finish(protocol.encode(reports.welcome(self.runners, self.link)))


@route("/runners/calls/{call}", audience="anyone")
class Calls(Receiver):
    def get(self, call: str) -> None:
        """The claim: a job that is no longer wanted, or that has gone elsewhere, is not given."""
        self.check_machine()
        pending = self.link.pending(call)
        try:
            if pending.claim:
                pending.claim(self.machine_id)
        except Refusal as refusal:
            pending.result = protocol.Result(refusal=(refusal.cause, refusal.remedy))
            self.engine.changes.notify()
        self.finish(protocol.encode(self.link.pending(call).job))

    def post(self, call: str) -> None:
        self.check_machine()
        pending = self.link.pending(call)
        try:
            pending.result = self.link.parse(bytes(self.body), protocol.Result)
        except Refusal as refusal:
            pending.result = protocol.Result(refusal=(refusal.cause, refusal.remedy))
        self.engine.changes.notify()


class Transfer(Receiver):
    def sync(self, call: str) -> tuple[protocol.Sync, Repository]:
        self.check_machine()
        if not isinstance(job := self.link.pending(call).job, protocol.Sync):
            raise missing("That job has no commits.", "")
        return job, self.engine.service(Workspaces).repository(self.engine.ledger[job.twin.task])


@route("/runners/calls/{call}/bundle", audience="anyone")
class Bundles(Transfer):
    async def post(self, call: str) -> None:
        """Given the commits that the runner has, the rest of what its job names."""
        job, repository = self.sync(call)
        known: list[str] = self.link.parse(self.body, list[protocol.Hash])
        try:
            with self.runners.transfers.folder() as folder:
                await bundles.write(repository, job, known, file := Path(folder, "bundle"))
                await self.send_path(file)
        except OSError as error:
            raise storage_failed(error) from error


@route("/runners/calls/{call}/pack", audience="anyone", max_bytes=protocol.MAX_PACK_BYTES)
class Packs(Transfer):
    """A runner's new work, which goes to the disk as it comes.

    A refusal waits for the end, since the runner would take an earlier one for a cut.
    """

    _folder: "TemporaryDirectory[str] | None" = None
    _failure: OSError | None = None

    def data_received(self, chunk: bytes) -> None:
        if self.path_kwargs["call"] in self.link.calls and not self._failure:
            try:
                self._folder = self._folder or self.runners.transfers.folder()
                with Path(self._folder.name, "work.pack").open("ab") as file:
                    file.write(chunk)
            except OSError as error:
                self._failure = error

    async def put(self, call: str) -> None:
        (_, repository), pending = self.sync(call), self.link.pending(call)
        if self._failure:
            raise storage_failed(self._failure)
        if folder := self._folder:
            self._folder = None  # a connection that closes now must not take it from git
            with folder:
                pending.sent = await bundles.unpack(repository, Path(folder.name, "work.pack"))

    def on_finish(self) -> None:
        if self._folder:
            self._folder.cleanup()

    def on_connection_close(self) -> None:
        self.on_finish()
        super().on_connection_close()


@route("/runners/launches/{launch}/{kind}/{name}", audience="anyone", max_bytes=0)
class Parcels(Receiver):
    async def get(self, launch: str, kind: str, name: str) -> None:
        self.check_machine()
        if not (process := reports.process_of(self.runners, self.link, launch)):
            raise Refusal("That agent is no longer wanted.", "", HTTPStatus.GONE)
        if kind == "inputs" and name.isdecimal() and len(name) < 10:
            path = process.folder / f"input-{name}"
        elif kind == "attachments" and name in self.host.attached(process.task_id):
            path = self.engine.service(Attachments).folder(process.task_id) / name
        else:
            raise missing("The agent has no such file.", "")
        if not path.is_file():
            raise missing("The agent has no such file.", "")
        await self.send_path(path)


@route("/runners/nats", audience="anyone", max_bytes=0)
class Relay(RunnerHandler, Socket):
    """The runner's connection to the engine."""

    _writer: asyncio.StreamWriter | None = None
    _copying: "asyncio.Task[None] | None" = None

    @property
    def max_message_size(self) -> int:
        return 2 * MAX_MESSAGE_BYTES

    async def open(self) -> None:
        self.set_nodelay(True)
        try:
            self.check_machine()
            reader, self._writer, info = await self.runners.bus.dial(self.link.row.id)
        except Refusal:
            return self.close()
        if self.link.revoked or not self.ws_connection:
            return self._hang_up()
        self._gateway = Gateway(self.runners.bus.subjects(self.link.row.id))
        limit = min(info["max_payload"], MAX_MESSAGE_BYTES)
        shown = {"version": info["version"], "headers": True, "max_payload": limit}
        self._copying = self.engine.spawn(self._copy(reader, json.dumps(shown).encode()))
        return self.link.connected(self._hang_up)

    async def on_message(self, message: str | bytes) -> None:
        if not self._writer or self._writer.is_closing() or isinstance(message, str):
            return self._hang_up()
        try:
            self._writer.write(self._gateway.admit(message))
            return await self._writer.drain()
        except Trespass as trespass:
            self.link.turn_away(f"Its connection was closed. {trespass}")
        except OSError:
            pass
        return self._hang_up()

    def on_close(self) -> None:
        self._hang_up()

    def _hang_up(self) -> None:
        if self._writer:
            self._writer.close()
        if self._copying:
            self._copying.cancel()
        self.close()
        self.link.disconnected(self._hang_up)

    async def _copy(self, reader: asyncio.StreamReader, info: bytes) -> None:
        data = b"INFO %b\r\n" % info
        with suppress(OSError, WebSocketClosedError):
            while data:
                await self.write_message(data, binary=True)
                data = await reader.read(_CHUNK_BYTES)
        self._hang_up()


@route("/runners/api/{_*}", audience="anyone", max_bytes=4_000_000)
@stream_request_body
class AgentsApi(RestHandler):
    """What `iwf` reaches from inside a remote agent: no more than from inside a local one."""

    def prepare(self) -> None:
        runners = self.engine.service(Runners)
        given = self.request.headers.get("Authorization", "").split(".", 2)[-1]
        task_id = given.partition(".")[0]
        record = runners.mirrors.records.get(task_id)
        host = runners.hosts.get(record.runner) if record else None
        with _counting_wrong(self, given):
            if not (host and same(given, host.agent_pass(task_id))):
                cause = "This agent's task is no longer on its runner."
                raise Refusal(cause, "", HTTPStatus.UNAUTHORIZED)
        self.caller = Caller(agent=task_id)
        self.request.path = self.request.path.removeprefix("/runners")

    def data_received(self, chunk: bytes) -> None:
        self.request.body += chunk
