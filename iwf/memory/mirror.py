"""Keeping an outside store up to date, without ever making the pipeline wait for it."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Generic, Protocol, TypeVar

from sqlalchemy import literal
from sqlmodel import Session, col, delete, func, insert, select

from ..api.memory import Episode, Store, StoreStatus
from ..engine.changes import Signal
from ..engine.engine import Engine
from ..errors import Refusal, unavailable
from ..tasks.text import one_line
from .history import decode
from .tables import EpisodeRow, UnsentRow

BATCH = 32
REQUEST_SECONDS = 20
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 2.0, 300.0


class Client(Protocol):
    def write(self, episodes: list[Episode]) -> None:
        """Safe to repeat. With no episodes, it still proves that the store answers."""

    def close(self) -> None: ...


SomeClient = TypeVar("SomeClient", bound=Client)
Result = TypeVar("Result")


def owe_all(session: Session, store: Store, only: list[str]) -> None:
    everything = select(col(EpisodeRow.number), literal(store))
    if only:
        everything = everything.where(col(EpisodeRow.workspace).in_(only))
    adding = insert(UnsentRow).prefix_with("OR IGNORE")
    session.exec(adding.from_select(["episode", "store"], everything))


def owe_none(session: Session, store: Store) -> None:
    session.exec(delete(UnsentRow).where(col(UnsentRow.store) == store))


class Mirror(Generic[SomeClient]):
    """The clients block and some mind their thread, so each has a thread of its own."""

    def __init__(
        self,
        engine: Engine,
        store: Store,
        address: str,
        secret: Callable[[], Awaitable[str]],
        connect: Callable[[str], SomeClient],
        thread: ThreadPoolExecutor,
    ) -> None:
        self._engine, self._store, self._address = engine, store, address
        self._secret, self._connect, self._thread = secret, connect, thread
        self._client: SomeClient | None = None
        self._problem: str | None = None
        self._signal = Signal()
        self._asked = self._tried = 0
        self._worker = engine.spawn(self._work())

    def status(self) -> StoreStatus:
        with self._engine.database.transaction() as session:
            behind = session.exec(select(func.count()).where(UnsentRow.store == self._store)).one()
        return StoreStatus(self._store, self._address, behind, self._problem)

    def wake(self) -> None:
        self._asked += 1
        self._signal.notify()

    async def catch_up(self) -> None:
        self.wake()
        asked = self._asked
        await self._signal.until(lambda: self._tried >= asked or self._worker.cancelling())

    def close(self) -> None:
        self._worker.cancel()
        self._signal.notify()
        self._thread.submit(self._disconnect)

    async def use(self, work: Callable[[SomeClient], Result]) -> Result:
        secret = "" if self._client else await self._secret()

        def run() -> Result:
            self._client = self._client or self._connect(secret)
            return work(self._client)

        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, run)
        except Refusal:
            raise
        except ImportError:
            raise unavailable(
                f"The {self._store} extra is not installed.",
                f"Install iwf with it, as by pipx install --force '.[{self._store}]' in a clone.",
            ) from None
        except Exception as error:  # the clients and their transports share no base class
            said = one_line(str(error).replace(secret, "…") if secret else str(error))[:300]
            name = self._store.capitalize()
            raise unavailable(
                f"{name} at {self._address} failed: {said or type(error).__name__}",
                "Check that it runs, and its settings in: iwf memory show",
            ) from None

    async def _work(self) -> None:
        pause = FIRST_RETRY_SECONDS
        while True:
            asked = self._asked
            try:
                await self._send_all(prove=bool(asked or self._problem))
                self._problem, pause = None, FIRST_RETRY_SECONDS
            except Refusal as refusal:
                self._problem, pause = str(refusal), min(2 * pause, LAST_RETRY_SECONDS)
            self._tried = asked
            self._signal.notify()
            self._engine.changes.publish("memory")
            await self._signal.until(
                lambda: self._asked > self._tried, pause if self._problem else None
            )

    async def _send_all(self, prove: bool) -> None:
        """With nothing owed, a starting server does not even load the client."""
        while (batch := self._next_batch()) or prove:
            await self._send(batch)
            prove = False

    def _next_batch(self) -> dict[Any, Episode]:
        owed = select(EpisodeRow.number, EpisodeRow.document).join(UnsentRow)
        owed = owed.where(UnsentRow.store == self._store).order_by(col(UnsentRow.episode))
        with self._engine.database.transaction() as session:
            return {number: decode(text) for number, text in session.exec(owed.limit(BATCH))}

    async def _send(self, batch: dict[Any, Episode]) -> None:
        await self.use(lambda client: client.write(list(batch.values())))
        sent = col(UnsentRow.store) == self._store, col(UnsentRow.episode).in_(batch)
        with self._engine.database.transaction() as session:
            session.exec(delete(UnsentRow).where(*sent))

    def _disconnect(self) -> None:
        client, self._client = self._client, None
        if client:
            with suppress(Exception):
                client.close()
