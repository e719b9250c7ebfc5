"""Keeping channels, and carrying each notice to them: stored first, in order, and retried."""

import asyncio
import time
from functools import partial
from urllib.parse import parse_qs

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlmodel import Session, col, delete, select

from ..api import alert as api
from ..api.alert import Channel
from ..api.notifications import Notice
from ..connections.service import Connections
from ..engine.service import Service, handles
from ..errors import Refusal, missing
from ..network.service import Network
from ..notifications.service import Notifications
from ..runs.tables import RunRow
from ..store.database import once_stored, to_document
from ..teams.tables import SpecRow
from ..teams.teams import Teams
from ..workspaces.service import Workspaces
from .delivery import Alert, checked_host, deliver
from .tables import AlertRow

_STALE_SECONDS = 24 * 3600
_FIRST_PAUSE, _LONGEST_PAUSE = 2.0, 300.0


class SavedChannels(Struct):
    by_name: dict[str, Channel] = {}


class Alerts(Service):
    def open(self) -> None:
        self._channels = self.engine.database.setting(SavedChannels).by_name
        self._secret_store = self.engine.service(Connections).secrets
        self._carriers: dict[str, asyncio.Task[None]] = {}
        self.engine.service(Notifications).channels.append(self._post)
        for name in self._channels:
            self._wake(name)

    @handles(api.AddChannel)
    async def add(self, request: api.AddChannel) -> Channel:
        url = request.url.strip()
        workspace = await self.engine.service(Workspaces).name_of(request.workspace)
        host = await asyncio.to_thread(checked_host, request.kind, url)
        await self._secret_store.set(f"alert {request.name}", url or request.kind)
        return self._save(Channel(request.name, request.kind, host, workspace=workspace))

    @handles(api.ListChannels)
    async def list_all(self, _: api.ListChannels) -> list[Channel]:
        return list(self._channels.values())

    @handles(api.TryChannel)
    async def try_out(self, request: api.TryChannel) -> Channel:
        link = self.engine.service(Network).best_url()
        await self._send(
            self._named(request.name), Alert("iwf", "This is a test.", link, time.time())
        )
        return self._named(request.name)

    @handles(api.RemoveChannel)
    async def remove(self, request: api.RemoveChannel) -> Channel:
        channel = self._named(request.name)
        if carrier := self._carriers.pop(channel.name, None):
            carrier.cancel()
        with self.engine.database.transaction() as session:
            session.exec(delete(AlertRow).where(col(AlertRow.channel) == channel.name))
        self._store({name: kept for name, kept in self._channels.items() if kept is not channel})
        await self._secret_store.set(f"alert {channel.name}", None)
        return channel

    def _post(self, session: Session, notice: Notice) -> None:
        if not self._channels:
            return
        route = {name: values[0] for name, values in parse_qs(notice.query).items()}
        task = self.ledger.plan.tasks.get(route.get("task", ""))
        alert = Alert(
            notice.title,
            notice.body,
            link=f"{self.engine.service(Network).best_url()}/?{notice.query}",
            at=time.time(),
            waits=notice.kind in ("question", "proposal"),
            critical=notice.kind == "problem",
            run=task.run if task else route.get("run"),
        )
        workspace = task.workspace if task else _workspace_in(session, route)
        for name, channel in self._channels.items():
            if channel.workspace in (None, workspace):
                specs = self.engine.service(Teams).active_specs(channel.workspace)
                document = to_document(replace(alert, active_specs=specs))
                session.add(AlertRow(channel=name, document=document))
                once_stored(session, partial(self._wake, name))

    def _wake(self, name: str) -> None:
        if name not in self._carriers or self._carriers[name].done():
            self._carriers[name] = self.engine.spawn(self._carry(name))

    async def _carry(self, name: str) -> None:
        oldest = select(AlertRow).where(AlertRow.channel == name).order_by(col(AlertRow.id))
        pause = _FIRST_PAUSE
        while True:
            with self.engine.database.transaction() as session:
                row = session.exec(oldest.limit(1)).first()
            if row is None:
                return
            alert = msgspec.json.decode(row.document, type=Alert)
            try:
                if time.time() - alert.at < _STALE_SECONDS:
                    await self._send(self._channels[name], alert)
                with self.engine.database.transaction() as session:
                    session.exec(delete(AlertRow).where(col(AlertRow.id) == row.id))
                pause = _FIRST_PAUSE
            except Refusal:
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)

    async def _send(self, channel: Channel, alert: Alert) -> None:
        problem = None
        try:
            await deliver(
                channel.kind, await self._secret_store.get(f"alert {channel.name}"), alert
            )
        except Refusal as refusal:
            problem = str(refusal)
            raise
        finally:
            if (current := self._channels.get(channel.name)) and current.problem != problem:
                self._save(replace(current, problem=problem))

    def _named(self, name: str) -> Channel:
        if name not in self._channels:
            raise missing(f"There is no channel {name!r}.", "See them with: iwf alert list")
        return self._channels[name]

    def _save(self, channel: Channel) -> Channel:
        self._store(self._channels | {channel.name: channel})
        return channel

    def _store(self, channels: dict[str, Channel]) -> None:
        self.engine.database.save_setting(SavedChannels(channels))
        self._channels = channels
        self.engine.changes.publish("alerts")


def _workspace_in(session: Session, route: dict[str, str]) -> str | None:
    """Of the spec, the run or the team that a notice leads to."""
    row = session.get(SpecRow, route.get("spec", "")) or session.get(RunRow, route.get("run", ""))
    return row.workspace if row else route.get("team")
