"""Following specs' tasks, and showing specs."""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from ..agents.alarms import Alarms
from ..api import specs as api
from ..api.specs import Handoff, OnSpec, Spec
from ..api.task import Task
from ..engine.engine import Engine, calling_agent
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal, forbidden, invalid, missing
from ..lifecycle.transitions import Trigger
from ..roster.service import Roster
from ..store.database import once_stored
from ..workspaces.service import Workspaces
from . import book, showing
from .flow import Flow, Verdict
from .reactions import matters, react
from .records import Charter, SpecRecord
from .tables import SpecRow
from .teams import Teams

CONTINUE_SECONDS = 10


class Specs(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.on_handoff: list[Callable[[Change, Handoff], None]] = []
        """Called within the change that accepts a handoff."""
        self.on_stored: list[Callable[[SpecRecord], None]] = [self._time_retry]
        self.briefers: list[Callable[[str, str, list[str], str], Awaitable[str]]] = []
        """Given a workspace, a role, the spec's files and its text, each may add to a prompt."""
        self.verdicts: dict[str, Verdict] = {}
        """By task, from its inspection until it is finished. A restart inspects it again."""
        self._retries = Alarms(self._retry)
        with engine.database.transaction() as session:
            self._open = {s.key: s for s in book.open_specs(session) if s.phase == "open"}
        # Before any service opens: one may find that an agent ended while no server ran.
        self.ledger.rules.append(self._follow_tasks)

    def open(self) -> None:
        self.engine.service(Roster).variables.append(self._variables)
        self.ledger.watchers.append(self._task_changed)
        for spec in self._open.values():
            self._time_retry(spec)

    def close(self) -> None:
        self._retries.close()

    def record(self, key: str) -> SpecRecord:
        """As last stored, and only to be read."""
        if key in self._open:
            return self._open[key]
        with self.engine.database.transaction() as session:
            return book.spec(session, key)

    def charter(self, key: str) -> Charter:
        with self.engine.database.transaction() as session:
            return book.charter(session, key)

    async def find(self, request: OnSpec) -> SpecRecord:
        """By its key, or by its id: the latest in the workspace, or outside one, in any."""
        name = request.spec.strip()
        with self.engine.database.transaction() as session:
            found = book.named(session, name, None)
        if [spec.key for spec in found] != [name] and (home := await self._home(request.workspace)):
            found = [spec for spec in found if spec.workspace == home]
        if agent := calling_agent.get():
            found = [spec for spec in found if spec.key == self.ledger[agent].spec]
            if not found:
                raise forbidden("An agent sees only its own spec.", "Its id is in $IWF_SPEC.")
        if not found:
            raise missing(f"There is no spec {request.spec!r}.", "See them with: iwf spec list")
        if len(homes := sorted({spec.workspace for spec in found})) > 1:
            cause = f"{request.spec} is a spec of {' and of '.join(homes)}."
            raise invalid(cause, "Name one with --workspace.")
        return found[0]

    @contextmanager
    def flow(self, change: Change, key: str) -> Iterator[Flow]:
        spec = book.spec(change.session, key)
        yield Flow(self, change, spec)
        book.save(change.session, spec)
        once_stored(change.session, lambda: self._adopt(spec))
        book.soon_after(change.session, lambda: self._stored(spec))

    @contextmanager
    def steering(self, key: str) -> Iterator[Flow]:
        with self.ledger.change() as change, self.flow(change, key) as flow:
            yield flow

    def shown(self, key: str) -> Spec:
        with self.engine.database.transaction() as session:
            spec, handoffs = book.spec(session, key), book.handoffs_of(session, key)
        return showing.shown(self.ledger.plan, spec, handoffs)

    async def briefing(self, spec: SpecRecord, role: str, files: list[str], text: str) -> list[str]:
        return [await brief(spec.workspace, role, files, text) for brief in self.briefers]

    def continue_after(self, change: Change, spec: SpecRecord) -> None:
        teams = self.engine.service(Teams)
        if teams.of(spec.workspace).auto_continue:
            wait = self.engine.settings.seconds("CONTINUE_SECONDS", CONTINUE_SECONDS)
            teams.update(spec.workspace, change.session, continues_at=time.time() + wait)

    @handles(api.ListSpecs)
    async def list_all(self, request: api.ListSpecs) -> list[Spec]:
        workspace = await self.engine.service(Workspaces).name_of(request.workspace)
        with self.engine.database.transaction() as session:
            specs = book.specs(session, workspace, request.limit)
        return [showing.shown(self.ledger.plan, spec) for spec in specs]

    @handles(api.ShowSpec)
    async def show(self, request: api.ShowSpec) -> Spec:
        return self.shown((await self.find(request)).key)

    @handles(api.WaitForSpec)
    async def wait(self, request: api.WaitForSpec) -> Spec:
        changes, spec = self.engine.changes, await self.find(request)
        wanted = set(request.until or ("waiting", "halted", "review", "merged", "done"))
        seen = changes.number

        def state() -> str:
            nonlocal seen, spec
            if ("specs", spec.key) in changes.since(seen):
                spec = self.record(spec.key)
            seen = changes.number
            return showing.standing(self.ledger.plan, spec)[0]

        ends = {*wanted, "merged", "done", "cancelled"}
        in_time = await changes.until(lambda: state() in ends, request.timeout)
        if (shown := self.shown(spec.key)).state in wanted:
            return shown
        how = "ended as" if in_time else f"is, after {request.timeout:g} seconds, still"
        remedy = shown.reason or f"See its turns with: iwf spec show {spec.id or spec.key}"
        raise Refusal(f"{spec.label} {how} {shown.state}.", remedy)

    @handles(api.ListHandoffs)
    async def handoffs(self, request: api.ListHandoffs) -> list[Handoff]:
        workspace = await self.engine.service(Workspaces).name_of(request.workspace)
        with self.engine.database.transaction() as session:
            return book.handoffs_after(session, request.after, workspace, request.limit)

    async def _home(self, reference: str | None) -> str | None:
        try:
            return await self.engine.service(Workspaces).name_of(reference)
        except Refusal:
            if reference and reference.startswith("/"):  # the caller's folder, which is none
                return None
            raise

    def _follow_tasks(self, change: Change) -> None:
        for deleted in (change.plan[key] for key, task in change.changed.items() if not task):
            # Unless its workspace goes, and the spec with it.
            if deleted.spec and change.session.get(SpecRow, deleted.spec):
                raise Refusal(f"Task {deleted.id} is a spec's turn.", "Cancel the spec instead.")
        for old, task in change.pairs():
            if old and task.spec and task.step and matters(change, old, task):
                with self.flow(change, task.spec) as flow:
                    react(flow, old, task, self.verdicts.get(task.id))

    def _task_changed(self, old: Task | None, new: Task | None) -> None:
        if new and new.spec:
            self.engine.changes.publish("specs", new.spec)
            if old and old.state is not new.state:
                self.verdicts.pop(new.id, None)

    def _adopt(self, spec: SpecRecord) -> None:
        self._open.pop(spec.key, None)
        if spec.phase == "open":
            self._open[spec.key] = spec
        self.engine.changes.publish("specs", spec.key)

    def _stored(self, spec: SpecRecord) -> None:
        for listener in self.on_stored:
            listener(spec)

    def _time_retry(self, spec: SpecRecord) -> None:
        self._retries.set(spec.key, spec.current.retry_at if spec.current else None)

    def _retry(self, key: str) -> None:
        if (turn := self.record(key).current) and turn.retry_at:
            with self.ledger.change() as change:
                change.report(turn.task, Trigger.RESUME)

    def _variables(self, task: Task) -> dict[str, str]:
        if not (task.spec and task.step):
            return {}
        spec = self.record(task.spec)
        return {
            "IWF_SPEC": spec.id,
            "IWF_ROLE": task.step,
            "IVAN_AGENT_ROLE": task.step,
            "IWF_HANDOFF": next(turn.file for turn in spec.turns if turn.task == task.id),
            "IWF_SEQUENCE": str(spec.sequence),
        }
