"""Bringing the ticket list up to date, all or nothing for each connection."""

import asyncio
import time

import msgspec
from msgspec import Struct
from sqlmodel import col, delete, select

from ..api.ticket import ListSyncs, Sync, SyncTickets
from ..connections.service import Connections
from ..engine.service import Service, handles
from ..errors import Refusal
from .tables import TicketRow
from .trackers import MOST_TICKETS, TRACKERS, Found, Tracker


class LastSyncs(Struct):
    by_connection: dict[str, Sync] = {}


class TicketSyncs(Service):
    def open(self) -> None:
        self._connections = self.engine.service(Connections)
        self._connections.on_removed.append(self._forget)

    async def tracker(self, connection: str) -> Tracker:
        remote = await self._connections.remote(connection)
        return TRACKERS[remote.connection.kind](remote)

    @handles(ListSyncs)
    async def list_all(self, _: ListSyncs) -> list[Sync]:
        return [self._last(name) for name in self._connections.by_name]

    @handles(SyncTickets)
    async def sync(self, request: SyncTickets) -> list[Sync]:
        names = list(self._connections.by_name)
        if request.connection:
            names = [self._connections.named(request.connection).name]
        if not names:
            raise Refusal("There is nothing to sync with.", "Add a connection in Settings.")
        syncs = await asyncio.gather(*map(self._sync, names))
        if problems := [sync.problem for sync in syncs if sync.problem]:
            raise Refusal("\n".join(problems))
        return syncs

    async def _sync(self, name: str) -> Sync:
        try:
            tracker = await self.tracker(name)
            with tracker.remote.reading():
                found = msgspec.convert(await tracker.search(), list[Found])
            self._store(self._connections.named(name).name, found)
            sync = Sync(name, time.time(), more=len(found) > MOST_TICKETS)
        except Refusal as refusal:
            sync = self._last(name)
            sync.problem = str(refusal)
        self._remember(name, sync)
        return sync

    def _store(self, connection: str, found: list[Found]) -> None:
        kept = {ticket.key: ticket for ticket in found[:MOST_TICKETS]}
        with self.engine.database.transaction() as session:
            query = select(TicketRow).where(TicketRow.connection == connection)
            rows = {row.key: row for row in session.exec(query)}
            for rank, ticket in enumerate(kept.values()):
                fields = {**ticket._asdict(), "connection": connection, "rank": rank}
                known = rows.pop(ticket.key, None)
                session.add(known.sqlmodel_update(fields) if known else TicketRow(**fields))
            for row in rows.values():
                if not (row.ignored or row.task_id):
                    session.delete(row)

    def _last(self, name: str) -> Sync:
        return self.engine.database.setting(LastSyncs).by_connection.get(name) or Sync(name)

    def _remember(self, name: str, sync: Sync) -> None:
        syncs = self.engine.database.setting(LastSyncs).by_connection
        self.engine.database.save_setting(LastSyncs(syncs | {name: sync}))
        self.engine.changes.publish("tickets")

    def _forget(self, name: str) -> None:
        with self.engine.database.transaction() as session:
            session.exec(delete(TicketRow).where(col(TicketRow.connection) == name))
        self._remember(name, Sync(name))
