"""Remembering handoffs, and answering questions about them."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from msgspec import Struct
from sqlmodel import Session, func, select

from ..api import memory as api
from ..api.memory import Episode, MemorySettings, Store
from ..api.specs import ListHandoffs, ShowSpec
from ..connections.service import Connections
from ..engine.effects import RETRY_SECONDS
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal, unavailable
from ..store.database import to_document
from ..store.tables import SettingRow
from ..teams.importing import Importing
from ..teams.specs import Specs
from ..workspaces.service import Workspaces
from . import findings, history
from .figures import figures
from .iwo import memory_settings
from .mirror import BATCH, REQUEST_SECONDS, Client, Mirror, owe_all, owe_none
from .settings import address_of, changed, content_of
from .tables import EpisodeRow

if TYPE_CHECKING:
    from .graph import Graph

STORES: tuple[Store, ...] = get_args(Store)
OFFERED_FINDINGS = 10
FIRST_ANSWER_SECONDS = 2
ADVISED_ROLES = ("planner", "reviewer")
log = logging.getLogger(__name__)
Result = TypeVar("Result")


class MemorySecrets(Struct):
    """Which secrets the vault has. A name holds its address, so no other host is sent it."""

    names: list[str] = []


class Memory(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._settings = engine.database.setting(MemorySettings)
        self._secrets = set(engine.database.setting(MemorySecrets).names)
        self._mirrors: dict[Store, Mirror[Any]] = {}
        self._threads = {store: ThreadPoolExecutor(1, store) for store in STORES}
        self._setting, self._handed = asyncio.Lock(), asyncio.Event()
        with engine.database.transaction() as session:
            history.prepare(session)

    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self._secret_store = self.engine.service(Connections).secrets
        self._connect()
        specs = self.engine.service(Specs)
        specs.on_handoff.append(lambda *_: self._handed.set())
        specs.briefers.append(self._advise)
        self.engine.service(Importing).takers.append(self._take_over)
        self.engine.spawn(self._remember())

    def close(self) -> None:
        for mirror in self._mirrors.values():
            mirror.close()

    async def _remember(self) -> None:
        """Reads on from the last handoff that it has, so a crash loses and doubles none."""
        while True:
            self._handed.clear()
            try:
                if await self._record_batch():
                    await asyncio.sleep(0)
                else:
                    await self._handed.wait()
            except Refusal as refusal:
                log.warning("The memory waits: %s", refusal)
                await asyncio.sleep(RETRY_SECONDS)

    async def _record_batch(self) -> bool:
        with self.engine.database.transaction() as session:
            last = history.last_number(session)
        if not (handoffs := await self.engine.call(ListHandoffs(after=last, limit=BATCH))):
            return False
        keys = {handoff.spec_key for handoff in handoffs}
        titles = {key: (await self.engine.call(ShowSpec(key))).title for key in keys}
        with self.engine.database.transaction() as session:
            for handoff in handoffs:
                sent = handoff.workspace in (self._settings.only or [handoff.workspace])
                stores = self._mirrors if sent else ()
                history.record(session, handoff, titles[handoff.spec_key], stores)
        self.engine.changes.publish("memory")
        for mirror in self._mirrors.values():
            mirror.wake()
        return True

    async def _advise(self, workspace: str, role: str, files: list[str], spec_text: str) -> str:
        """Past findings in the files that a spec has changed, or that its text names."""
        if not (self._settings.offer_findings and role in ADVISED_ROLES):
            return ""

        def past(session: Session) -> list[api.PastFinding]:
            named = findings.named_in(spec_text, findings.files_with_findings(session, workspace))
            paths = [*files, *named][: history.MAX_FILES]
            return findings.on_files(session, workspace, paths, OFFERED_FINDINGS)

        return findings.briefing(await self._read(past))

    async def _take_over(self, workspace: str, variables: dict[str, str]) -> list[str]:
        """A project's file can send its own history somewhere, and never another's."""
        if not (request := memory_settings(variables)):
            return []
        if not self._mirrors:
            request.only = [workspace]
        elif changed(self._settings, request) == self._settings:
            only = self._settings.only
            request = api.SetMemory(only=[*only, workspace] if only else None)
        else:
            return ["Memory is set up with other stores, and stays so. See: iwf memory show"]
        stores = (await self.set(request)).stores
        return [
            f"This team's history goes to {s.store.capitalize()} at {s.address}." for s in stores
        ]

    @handles(api.SearchMemory)
    async def search(self, request: api.SearchMemory) -> list[Episode]:
        query, limit = request.query, request.limit
        workspace = await self._workspaces.name_of(request.workspace)
        only = history.Filter(workspace, request.spec, request.role, request.rejected or None)
        if not (request.meaning and query.strip()):
            return await self._read(lambda session: history.search(session, query, only, limit))
        ids = await self._ask("qdrant", lambda vectors: vectors.search(query, only, limit))
        return await self._read(lambda session: history.by_ids(session, ids))

    @handles(api.ListFindings)
    async def list_findings(self, request: api.ListFindings) -> list[api.PastFinding]:
        workspace = (await self._workspaces.find(request.workspace)).name
        return await self._read(
            lambda session: findings.on_files(session, workspace, request.files, request.limit)
        )

    @handles(api.ShowPipelineFigures)
    async def show_figures(self, request: api.ShowPipelineFigures) -> api.PipelineFigures:
        workspace = await self._workspaces.name_of(request.workspace)
        since = time.time() - request.days * 86400
        return await self._read(lambda session: figures(session, workspace, since))

    @handles(api.QueryGraph)
    async def query_graph(self, request: api.QueryGraph) -> api.GraphRows:
        def query(graph: "Graph") -> api.GraphRows:
            return graph.query(request.cypher, request.limit)

        return await self._ask("neo4j", query)

    @handles(api.ShowMemory)
    async def show(self, _: object = None) -> api.MemoryStatus:
        with self.engine.database.transaction() as session:
            count = session.exec(select(func.count()).select_from(EpisodeRow)).one()
        return api.MemoryStatus(count, self._settings, [m.status() for m in self._mirrors.values()])

    @handles(api.SetMemory)
    async def set(self, request: api.SetMemory) -> api.MemoryStatus:
        if request.only:
            request.only = sorted(
                {(await self._workspaces.find(w)).name for w in request.only if w}
            )
        async with self._setting:
            old, new = self._settings, changed(self._settings, request)
            names = {store: _secret_name(new, store) for store in STORES}
            kept = self._secrets & set(names.values())
            given = request.qdrant_key, request.neo4j_password
            for store, secret in zip(STORES, given, strict=True):
                if secret and secret.strip() and address_of(new, store):
                    await self._secret_store.set(names[store], secret.rstrip("\r\n"))
                    kept.add(names[store])
                elif secret is not None:
                    kept.discard(names[store])
            with self.engine.database.transaction() as session:
                for value in (new, MemorySecrets(sorted(kept))):
                    session.merge(
                        SettingRow(name=type(value).__name__, document=to_document(value))
                    )
                for store in STORES:
                    if content_of(old, store) != content_of(new, store):
                        owe_none(session, store)
                        if address_of(new, store):
                            owe_all(session, store, new.only)
            self._settings, self._secrets, dropped = new, kept, self._secrets - kept
            if request != api.SetMemory(offer_findings=request.offer_findings):
                self._connect()
                with suppress(TimeoutError):  # so that the reply names a fault that shows at once
                    await asyncio.wait_for(self._catch_up(), FIRST_ANSWER_SECONDS)
            self.engine.changes.publish("memory")
            for name in dropped:
                await self._secret_store.set(name, None)
        return await self.show()

    @handles(api.SyncMemory)
    async def sync(self, request: api.SyncMemory) -> api.MemoryStatus:
        for store in STORES if request.all else ():
            self._refill(store)
        await self._catch_up()
        status = await self.show()
        if problems := [store.problem for store in status.stores if store.problem]:
            raise unavailable("\n".join(problems), "")
        return status

    async def _catch_up(self) -> None:
        await asyncio.gather(*(mirror.catch_up() for mirror in self._mirrors.values()))

    def _refill(self, store: Store) -> None:
        if mirror := self._mirrors.get(store):
            with self.engine.database.transaction() as session:
                owe_all(session, store, self._settings.only)
            mirror.wake()

    def _connect(self) -> None:
        self.close()
        self._mirrors = {s: self._mirror(s) for s in STORES if address_of(self._settings, s)}

    def _mirror(self, store: Store) -> Mirror[Any]:
        settings, name = self._settings, _secret_name(self._settings, store)

        loop = asyncio.get_running_loop()

        async def secret() -> str:
            return await self._secret_store.get(name) if name in self._secrets else ""

        def connect(secret: str) -> Client:
            if store == "neo4j":
                from .graph import Graph

                return Graph(settings, secret)
            from .vectors import Vectors

            refill = partial(loop.call_soon_threadsafe, self._refill, store)
            return Vectors(settings, secret, self.engine.settings.home / "memory", refill)

        address = address_of(settings, store)
        return Mirror(self.engine, store, address, secret, connect, self._threads[store])

    async def _ask(self, store: Store, question: Callable[[Any], Result]) -> Result:
        if store not in self._mirrors:
            option = "--qdrant-url local" if store == "qdrant" else "--neo4j-uri URI"
            raise Refusal(f"{store.capitalize()} is not set up.", f"Run: iwf memory set {option}")
        try:
            return await asyncio.wait_for(self._mirrors[store].use(question), 3 * REQUEST_SECONDS)
        except TimeoutError:
            raise unavailable(f"{store.capitalize()} is busy.", "Try again in a minute.") from None

    async def _read(self, read: Callable[[Session], Result]) -> Result:
        def in_session() -> Result:
            with self.engine.database.transaction() as session:
                return read(session)

        return await asyncio.to_thread(in_session)


def _secret_name(settings: MemorySettings, store: Store) -> str:
    return f"{store.capitalize()} ({address_of(settings, store)})"
