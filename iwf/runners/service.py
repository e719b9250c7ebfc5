"""Adding and revoking runners, placing tasks on them, and taking in what they report."""

import hashlib
import re
import secrets
import shlex
from contextlib import suppress
from http import HTTPStatus
from typing import TYPE_CHECKING

from msgspec import Struct
from sqlmodel import col, delete, select

from ..access.keys import same
from ..agents.service import Agents
from ..api import runner as api
from ..api.task import State, Task
from ..edits.service import Edits, Work
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal, invalid, missing
from ..lifecycle.plan import Revision
from ..lifecycle.transitions import CLOSED, WORKING
from ..network.service import Network
from . import moving, placement, protocol, reports
from .bundles import Transfers
from .choice import KEYWORDS, WORD
from .following import Following
from .link import Link
from .mirrors import Mirrors
from .remote_host import RemoteHost
from .scheduling import Scheduling
from .tables import RunnerRow

if TYPE_CHECKING:
    from .bus import Bus

SILENCE_SECONDS = 15
_ON_LOOPBACK = (
    "iwf listens only on this computer. For another machine to reach it, turn on Network access "
    "in Settings, and put that address after --server."
)
_UNENCRYPTED = (
    "That address is not encrypted. Unless it is Tailscale's or the network is yours alone, use "
    "HTTPS: whoever is on the way could read your code, and run commands on the runner."
)


class TrustedRunners(Struct):
    names: set[str] = set()


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Runners(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.silence_seconds = engine.settings.seconds("RUNNER_SILENCE_SECONDS", SILENCE_SECONDS)
        self.mirrors, self.following = Mirrors(engine), Following(self)
        self.mark = engine.keys.derive("runners")[:16]
        self.transfers = Transfers(engine.settings.home)
        self.trusted = engine.database.setting(TrustedRunners).names
        self.hosts: dict[str, RemoteHost] = {}
        """By name, and `by_id` by the id in their tokens. Revoked ones are in neither."""
        self.by_id: dict[str, RemoteHost] = {}
        self.machines: dict[str, placement.Machine] = {}
        self._bus: Bus | None = None
        self._closed = False
        self.scheduling = Scheduling(engine, self.machines)
        self._known: dict[str, tuple[bool, bool]] = {}
        with engine.database.transaction() as session:
            for row in session.exec(select(RunnerRow)):
                self._enrol(row)
        engine.remote_host = self.host
        self.ledger.plan.place = self.scheduling.place

    def open(self) -> None:
        self.ledger.watchers.append(self._attend)
        self.ledger.rules.append(self.scheduling.stop_restacks)
        self.ledger.stamps.append(self.scheduling.keep_results_remote)
        self.engine.service(Agents).spawn_remotely = lambda process, start, *rest: self.host(
            start.task.runs_on or ""
        ).spawn(process, start, *rest)
        self.engine.service(Edits).listeners.append(self._edited)
        for task in list(self.ledger.plan.tasks.values()):
            held = task.state not in CLOSED or task.id in self.mirrors.records
            if task.runs_on and (held or task.unreachable):
                self._attend(task, task)

    def close(self) -> None:
        self._closed = True
        if self._bus:
            self._bus.close()
        for host in self.hosts.values():
            host.link.close()

    @property
    def bus(self) -> "Bus":
        """Started with the first runner that is added or heard."""
        if not self._bus:
            from .bus import Bus

            self._bus = Bus(self.engine, lambda key, data: reports.receive(self, key, data))
        return self._bus

    def host(self, name: str) -> RemoteHost:
        gone = RunnerRow(name=name, id="", token_hash="")
        return self.hosts.get(name) or RemoteHost(self, Link(self, gone, revoked=True))

    def authenticate(self, token: str) -> RemoteHost:
        host = self.by_id.get(token.removeprefix("runner.").partition(".")[0])
        if host and same(_digest(token), host.link.row.token_hash):
            return host
        if host:
            host.link.turn_away("It gave a wrong token. Paste the whole line again.")
        raise Refusal(
            "The server does not know this runner's token: it is wrong, or was revoked.",
            "Get a new one on the server: iwf runner add NAME",
            HTTPStatus.UNAUTHORIZED,
        )

    @handles(api.AddRunner)
    async def add(self, request: api.AddRunner) -> api.NewRunner:
        name = request.name.lower()
        if not re.fullmatch(WORD, name) or name in KEYWORDS:
            raise invalid(
                f"{request.name[:60]!r} cannot be a runner's name.",
                "Use up to 40 letters, digits, dots and dashes, and not any, remote or local.",
            )
        try:
            await self.bus.ready()
        except Refusal:
            self._rest_if_alone()
            raise
        if name in self.hosts:
            raise Refusal(
                f"There is already a runner {name}.",
                f"Use another name, or for a new token first run: iwf runner revoke {name}",
            )
        runner_id = secrets.token_hex(8)
        token = f"runner.{runner_id}.{secrets.token_hex(24)}"
        with self.engine.database.transaction() as session:
            session.add(row := RunnerRow(name=name, id=runner_id, token_hash=_digest(token)))
        self.reconsider(self._enrol(row))
        network = self.engine.service(Network)
        start = shlex.join(
            ["iwf", "runner", "start", "--server", network.best_url(), "--name", name]
        )
        note = _UNENCRYPTED if network.best_url().startswith("http:") else None
        note = note if network.urls() else _ON_LOOPBACK
        return api.NewRunner(name, token, f"IWF_RUNNER_TOKEN={token} {start}", note)

    @handles(api.ListRunners)
    async def list_all(self, _: api.ListRunners) -> list[api.Runner]:
        return self._show([self.hosts[name].link for name in sorted(self.hosts)])

    @handles(api.DrainRunner)
    async def drain(self, request: api.DrainRunner) -> api.Runner:
        link = self._named(request.name)
        link.row.draining = not request.undo
        self._store(link)
        self.reconsider(link)
        return self._show([link])[0]

    @handles(api.TrustRunner)
    async def trust(self, request: api.TrustRunner) -> api.Runner:
        self._trust(link := self._named(request.name), not request.undo)
        self.reconsider(link)
        return self._show([link])[0]

    @handles(api.RevokeRunner)
    async def revoke(self, request: api.RevokeRunner) -> api.Runner:
        self._trust(link := self._named(request.name), False)
        with self.engine.database.transaction() as session:
            session.exec(delete(RunnerRow).where(col(RunnerRow.name) == link.name))
        del self.hosts[link.name], self.by_id[link.row.id]
        link.revoked = True
        link.fall_silent()
        shown = self._show([link])[0]
        await reports.cut_off(self, link, shown.tasks)
        if self._bus:
            await self._bus.forget(link.row.id)
        self._rest_if_alone()
        return shown

    @handles(api.MoveTask)
    async def move(self, request: api.MoveTask) -> Task:
        return await moving.move(self, request)

    def reconsider(self, link: Link) -> None:
        """Act on what is now known of a runner."""
        if self._closed or (link.revoked and link.name in self.hosts):
            return
        self.engine.changes.publish("runners")
        old, new = self.machines.pop(link.name, None), link.machine()
        if not link.revoked:
            self.machines[link.name] = new
        known, self._known[link.name] = self._known.get(link.name), (link.online, link.silent)
        alike = old and old._replace(load=0) == new._replace(load=0)
        if alike and known == self._known[link.name] and not link.revoked:
            return
        self.ledger.plan.runner_slots = {
            name: machine.slots for name, machine in self.machines.items() if not machine.absent
        }
        for task in self._open_tasks():
            if task.runs_on == link.name:
                self._flag(task)
                if link.online and self.mirrors.is_ahead(task.id):
                    self.following.want(task.id)
            if task.state is State.QUEUED:  # it says what it waits for
                self.engine.changes.publish("task", task.id)
        with suppress(Refusal):  # the next change admits them
            if not link.revoked:
                self._store(link)
            self.ledger.admit()

    def release(self, task_id: str) -> None:
        """Let the task's twin go."""
        if record := self.mirrors.records.get(task_id):
            self.mirrors.forget(task_id)
            self.host(record.runner).link.tell(protocol.Nudge())

    def _enrol(self, row: RunnerRow) -> Link:
        link = Link(self, row)
        self.hosts[row.name] = self.by_id[row.id] = RemoteHost(self, link)
        self.machines[row.name] = link.machine()
        return link

    def _named(self, name: str) -> Link:
        if host := self.hosts.get(name.lower()):
            return host.link
        raise missing(f"There is no runner {name[:60]!r}.", "See them with: iwf runner list")

    def _trust(self, link: Link, trusted: bool) -> None:
        names = self.trusted | {link.name} if trusted else self.trusted - {link.name}
        self.engine.database.save_setting(TrustedRunners(names))
        self.trusted = names

    def _store(self, link: Link) -> None:
        link.row.status = protocol.encode(link.status).decode() if link.status else None
        with self.engine.database.transaction() as session:
            session.merge(link.row)

    def _rest_if_alone(self) -> None:
        if self._bus and not self.hosts:
            self._bus.close()
            self._bus = None

    def _open_tasks(self) -> list[Task]:
        by_state = self.ledger.plan.by_state
        return [self.ledger[key] for state in set(State) - CLOSED for key in by_state[state]]

    def _show(self, links: list[Link]) -> list[api.Runner]:
        busy, tasks = Revision(self.ledger.plan, 0).busy(), self._open_tasks()
        problem = self._bus and self._bus.problem
        shown = [link.shown(busy[link.name]) for link in links]
        by_name = {runner.name: runner for runner in shown}
        for task in sorted(tasks, key=lambda task: task.created_at):
            if task.runs_on in by_name:
                by_name[task.runs_on].tasks.append(task.id)
        for runner in shown if problem else ():
            runner.problems.append(str(problem))
        return shown

    def _attend(self, old: Task | None, new: Task | None) -> None:
        if not ((new and new.runs_on) or (old and old.runs_on)):
            return
        if not (old and new) or (old.state, old.runs_on) != (new.state, new.runs_on):
            self.engine.changes.publish("runners")
        if new and new.runs_on:
            if new.worktree:
                self.host(new.runs_on).confine(new)
            self._flag(new)
            if new.state in CLOSED and new.id in self.mirrors.records:
                self.engine.spawn(self._release_when_closed(new.id))

    def _flag(self, task: Task) -> None:
        active = task.state in WORKING | {State.FINISHING, State.IDLE, State.QUEUED}
        needed = active or (task.state not in CLOSED and self.mirrors.is_ahead(task.id))
        unreachable = needed and self.host(task.runs_on or "").link.silent
        if unreachable != self.ledger[task.id].unreachable:
            activity = f"The runner {task.runs_on} is unreachable" if unreachable else None
            self.ledger.touch(task.id, unreachable=unreachable, activity=activity)

    async def _release_when_closed(self, task_id: str) -> None:
        if (await self.ledger.settled(task_id)).state in CLOSED:
            self.release(task_id)

    async def _edited(self, task_id: str, work: Work) -> None:
        record = self.mirrors.records.get(task_id)
        if record and record.ahead and record.base and work.tree != record.base.tree:
            self.following.want(task_id)
