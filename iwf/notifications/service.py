"""Applying the rule to each change, and handing its notices to the channels."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable
from itertools import count
from typing import get_args

from msgspec import Struct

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
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..lifecycle.transitions import IN_TURN, RESTING
from .push import Push
from .rule import brief, notice_for, occasion

_GRACE_SECONDS = 1.0
"""How long pages have to say that they show a notice's task. A sleeping one cannot."""
_KEPT = 2000
log = logging.getLogger(__name__)


class Muted(Struct):
    kinds: list[Kind] = []


class Notifications(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.channels: list[Callable[[Notice], Awaitable[None]]] = []
        """Each is given every notice that is due. Browsers and Web Push need no entry."""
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

    def announce(self, notice: Notice) -> None:
        """For what is no task's own state, such as the end of a workflow's run."""
        self.engine.spawn(self._announce(notice, lambda: True))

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

    def _observe(self, old: Task | None, new: Task | None) -> None:
        if new is None or (old and occasion(old) == occasion(new)):
            return
        if new.state in IN_TURN:
            self._worked.add(new.id)
        if overtaken := self._latest.pop(new.id, None):
            overtaken.cancel()
        if new.state in RESTING:
            self._latest[new.id] = self.engine.spawn(self._consider(new))

    async def _consider(self, task: Task) -> None:
        """Cancelled if the task moves on, as when its question is answered at once."""
        if task.state is not State.WAITING:
            await self.engine.changes.until(lambda: task.id not in self.ledger.pending)
        tasks = self.ledger.plan.tasks
        task = tasks.get(task.id, task)
        # Of several attempts at one job, only the last to finish is news.
        racing = any(key in tasks and tasks[key].state not in RESTING for key in task.rivals)
        notice = notice_for(task, task.id in self._worked)
        if notice and not (racing and notice.kind == "finished"):
            await self._announce(notice, lambda: task.id in tasks)
        if task.state is not State.WAITING:
            self._worked.discard(task.id)
        del self._latest[task.id]

    async def _announce(self, notice: Notice, still_true: Callable[[], bool]) -> None:
        if notice.kind in self.engine.database.setting(Muted).kinds:
            return
        notice, number = brief(notice), next(self._ids)
        seen = self._seen[number] = list[MarkSeen]()
        try:
            self._publish(Announcement(number, notice))
            await asyncio.sleep(_GRACE_SECONDS)
        finally:
            del self._seen[number]
        if any(mark.attended for mark in seen) or not still_true():
            return
        push, seen_on = self.engine.service(Push), [mark.device for mark in seen]
        pushed_to = [
            row.device_id
            for row in push.subscriptions()
            if row.active and row.device_id not in seen_on
        ]
        self._publish(Announcement(number, notice, True, seen_on, pushed_to))
        for device_id in pushed_to:
            self.engine.spawn(push.deliver(device_id, notice))
        for channel in self.channels:
            self.engine.spawn(_carry(channel, notice))

    def _publish(self, announcement: Announcement) -> None:
        self._number += 1
        self._stream.append((self._number, announcement))
        self._news.notify()


async def _carry(channel: Callable[[Notice], Awaitable[None]], notice: Notice) -> None:
    try:
        await channel(notice)
    except Exception:
        log.exception("A notification channel failed")
