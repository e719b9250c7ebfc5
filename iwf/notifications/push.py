"""Web Push: the channel that reaches a locked phone."""

import asyncio
import logging
from http import HTTPStatus

from sqlmodel import col, delete, select

from ..access.service import device_row
from ..api.notifications import Notice, SendTestPush, ShowPushKey, Subscribe, Unsubscribe
from ..engine.service import Service, handles
from ..errors import Refusal, missing
from . import webpush
from .tables import SubscriptionRow

_PAUSES = (2, 30, 300, None)
_CONTACT = "mailto:iwf@example.com"  # Apple's service refuses one at localhost
log = logging.getLogger(__name__)


class Push(Service):
    def subscriptions(self) -> list[SubscriptionRow]:
        with self.engine.database.transaction() as session:
            return list(session.exec(select(SubscriptionRow)))

    async def deliver(self, device_id: str, notice: Notice) -> None:
        """Tries again while the push service is out of reach, unless the device is revoked."""
        for pause in _PAUSES:
            try:
                return await self._send(device_id, notice)
            except Refusal as refusal:
                if not pause or refusal.status != HTTPStatus.SERVICE_UNAVAILABLE:
                    return log.warning("No push to device %s: %s", device_id, refusal)
                await asyncio.sleep(pause)
        return None

    @handles(ShowPushKey)
    async def show_key(self, _: ShowPushKey) -> str:
        return await asyncio.to_thread(webpush.public_key, self.engine.keys)

    @handles(Subscribe)
    async def subscribe(self, request: Subscribe) -> None:
        row = SubscriptionRow(
            device_id=request.id,
            endpoint=request.endpoint,
            p256dh=request.p256dh,
            auth=request.auth,
        )
        await asyncio.to_thread(webpush.check, row)
        with self.engine.database.transaction() as session:
            device_row(session, request.id)
            # A browser that has signed in anew must not get everything twice.
            same_browser = col(SubscriptionRow.endpoint) == row.endpoint
            session.exec(delete(SubscriptionRow).where(same_browser))
            session.merge(row)
        self.engine.changes.publish("notifications")

    @handles(Unsubscribe)
    async def unsubscribe(self, request: Unsubscribe) -> None:
        with self.engine.database.transaction() as session:
            if row := session.get(SubscriptionRow, request.id):
                session.delete(row)
        self.engine.changes.publish("notifications")

    @handles(SendTestPush)
    async def send_test(self, request: SendTestPush) -> None:
        body = "Notifications reach this device."
        trial = Notice(kind="finished", title="iwf", body=body, query="screen=settings")
        await self._send(request.id, trial)

    async def _send(self, device_id: str, notice: Notice) -> None:
        with self.engine.database.transaction() as session:
            row = session.get(SubscriptionRow, device_id)
        if not row:
            raise missing("That device has no push subscription.", "Turn notifications on there.")
        contact = self.engine.settings.get("PUSH_CONTACT") or _CONTACT
        try:
            await asyncio.to_thread(webpush.send, row, notice, self.engine.keys, contact)
        except Refusal as refusal:
            self._record(row, str(refusal), active=refusal.status != HTTPStatus.GONE)
            raise
        if row.problem:
            self._record(row, None, active=True)

    def _record(self, tried: SubscriptionRow, problem: str | None, active: bool) -> None:
        with self.engine.database.transaction() as session:
            row = session.get(SubscriptionRow, tried.device_id)
            if row and row.endpoint == tried.endpoint:
                row.problem, row.active = problem, active
        self.engine.changes.publish("notifications")
