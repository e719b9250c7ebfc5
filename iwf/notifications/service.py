"""Applying the rule to each change, and handing its notices to the channels."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext
from itertools import count
from typing import get_args
from uuid import uuid4

import msgspec
from msgspec import Struct
from sqlmodel import Session, col, delete, select

from ..api.notifications import (
    Announcement,
    Announcements,
    Kind,
    MarkSeen,
    Notice,
    NotificationSettings,
    ReadNotices,
    SetNotifications,
    ShowNotifications,
    Subscriber,
)
from ..api.task import State, Task
from ..engine.changes import Signal
from ..engine.effects import RETRY_SECONDS
from ..engine.engine import Engine
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal
from ..lifecycle.transitions import IN_TURN, RESTING
from ..store.database import once_stored, to_document
from .push import Push
from .rule import brief, notice_for, occasion
from .tables import NoticeRow

_GRACE_SECONDS = 1.0
"""How long pages have to say that they show a notice's task. A sleeping one cannot."""
_KEPT = 2000
log = logging.getLogger(__name__)


class Muted(Struct):
    kinds: list[Kind] = []


class Notifications(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.channels: list[Callable[[Session, Notice], None]] = []
        """Each stores every notice that is due. Browsers and Web Push need no entry."""
        self._worked = {
            task.id for task in self.ledger.plan.tasks.values() if task.state in IN_TURN
        }
        self._latest: dict[str, asyncio.Task[None]] = {}
        self._ids = count()
        self._seen: dict[int, list[MarkSeen]] = {}
        self._stream: deque[tuple[int, Announcement]] = deque(maxlen=_KEPT)
        self._number = time.time_ns() // 1000
        self._news = Signal()
        # Not in `open`: by then other services have caught up with what agents did meanwhile.
        self.ledger.watchers.append(self._observe)
        self.ledger.stamps.append(self._owe)
        with engine.database.transaction() as session:
            self._left_over = list(session.exec(select(NoticeRow)))

    def open(self) -> None:
        for row in self._left_over:
            if (task := self.ledger.plan.tasks.get(row.key)) is None:
                self._spawn(row.key, msgspec.json.decode(row.document, type=Notice))
            elif row.key not in self._latest:
                self._worked.add(task.id)  # or it would have had no notice of a result
                self._latest[task.id] = self.engine.spawn(self._consider(task))

    def announce(self, notice: Notice, session: Session | None = None) -> None:
        """For what is no task's own state. With the session of its cause, no crash can lose it."""
        key = uuid4().hex
        with nullcontext(session) if session else self.engine.database.transaction() as storing:
            storing.add(NoticeRow(key=key, document=to_document(brief(notice))))
            once_stored(storing, lambda: self._spawn(key, notice))

    @handles(ShowNotifications)
    async def show(self, _: ShowNotifications) -> NotificationSettings:
        muted = self.engine.database.setting(Muted).kinds
        rows = self.engine.service(Push).subscriptions()
        return NotificationSettings(
            [kind for kind in get_args(Kind) if kind not in muted],
            [Subscriber(row.device_id, row.problem, row.active) for row in rows],
        )

    @handles(SetNotifications)
    async def set(self, request: SetNotifications) -> NotificationSettings:
        muted = {*self.engine.database.setting(Muted).kinds, *request.off}.difference(request.on)
        self.engine.database.save_setting(Muted(sorted(muted)))
        self.engine.changes.publish("notifications")
        return await self.show(ShowNotifications())

    @handles(ReadNotices)
    async def read(self, request: ReadNotices) -> Announcements:
        after = min(request.after or self._number, self._number)
        await self._news.until(lambda: self._number > after, request.wait)
        return Announcements(self._number, [item for n, item in self._stream if n > after])

    @handles(MarkSeen)
    async def mark_seen(self, request: MarkSeen) -> None:
        self._seen.get(request.announcement, []).append(request)

    def _owe(self, change: Change) -> None:
        """Keep the stored notices in step with the tasks, in their transaction."""
        for key, task in change.changed.items():
            old = change.plan.tasks.get(key)
            if old and task and occasion(old) == occasion(task):
                continue
            if key in self._latest:
                _strike(change.session, key)
            if task and task.state in RESTING and (notice := notice_for(task, key in self._worked)):
                change.session.merge(NoticeRow(key=key, document=to_document(brief(notice))))

    def _observe(self, old: Task | None, new: Task | None) -> None:
        if old and new and occasion(old) == occasion(new):
            return
        if (task := new or old) and (overtaken := self._latest.pop(task.id, None)):
            overtaken.cancel()
        if new and new.state in IN_TURN:
            self._worked.add(new.id)
        if new and new.state in RESTING:
            self._latest[new.id] = self.engine.spawn(self._consider(new))

    async def _consider(self, task: Task) -> None:
        """Cancelled if the task moves on, as when its question is answered at once."""
        owed = notice_for(task, task.id in self._worked)
        if task.state is not State.WAITING:
            await self.engine.changes.until(lambda: task.id not in self.ledger.pending)
        tasks = self.ledger.plan.tasks
        task = tasks[task.id]
        # Of several attempts at one job, only the last to finish is news.
        racing = any(key in tasks and tasks[key].state not in RESTING for key in task.rivals)
        notice = notice_for(task, task.id in self._worked)
        if notice and not (racing and notice.kind == "finished"):
            await self._announce(task.id, notice)
        elif owed:
            await self._hand_over(task.id, None)
        if task.state is not State.WAITING:
            self._worked.discard(task.id)
        del self._latest[task.id]

    def _spawn(self, key: str, notice: Notice) -> None:
        self.engine.spawn(self._announce(key, notice))

    async def _announce(self, key: str, notice: Notice) -> None:
        if notice.kind in self.engine.database.setting(Muted).kinds:
            return await self._hand_over(key, None)
        notice, number = brief(notice), next(self._ids)
        seen = self._seen[number] = list[MarkSeen]()
        try:
            self._publish(Announcement(number, notice))
            await asyncio.sleep(_GRACE_SECONDS)
        finally:
            del self._seen[number]
        if any(mark.attended for mark in seen):
            return await self._hand_over(key, None)
        push, seen_on = self.engine.service(Push), [mark.device for mark in seen]
        pushed_to = [
            row.device_id
            for row in push.subscriptions()
            if row.active and row.device_id not in seen_on
        ]
        self._publish(Announcement(number, notice, True, seen_on, pushed_to))
        for device_id in pushed_to:
            self.engine.spawn(push.deliver(device_id, notice))
        return await self._hand_over(key, notice)

    async def _hand_over(self, key: str, notice: Notice | None) -> None:
        """With None, it needs no telling after all."""
        while True:
            try:
                with self.engine.database.transaction() as session:
                    _strike(session, key)
                    for channel in self.channels:
                        if notice:
                            channel(session, notice)
                return
            except Refusal as unrecorded:
                log.warning("A notification waits: %s", unrecorded)
                await asyncio.sleep(RETRY_SECONDS)

    def _publish(self, announcement: Announcement) -> None:
        self._number += 1
        self._stream.append((self._number, announcement))
        self._news.notify()


def _strike(session: Session, key: str) -> None:
    session.exec(delete(NoticeRow).where(col(NoticeRow.key) == key))
