"""Following the server for the window and the tray. It never starts one."""

import asyncio
import threading
from collections.abc import Awaitable, Callable

from PySide6.QtCore import QObject, Signal

from ..api.computer import ShowUpdate
from ..api.inbox import ListInbox
from ..api.notifications import ReadNotices
from ..api.system import ReadChanges
from ..client.transport import RemoteGateway
from ..errors import Refusal
from ..settings import Settings

_WAIT_SECONDS = 300
_RETRY_SECONDS = 1
_REST_SECONDS = 0.5  # busy agents change their tasks many times a second
_LISTED = 8

Attention = tuple[int, list[tuple[str, str, str]]]
"""How many tasks need a person, and the id, reason and title of the first."""


class Follower(QObject):  # type: ignore[misc]
    """It runs on a thread of its own, and Qt delivers its signals on the main one."""

    connected = Signal()
    attention = Signal(object)
    """None while the server is away."""
    notice = Signal(object)
    update = Signal(object)

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._call = RemoteGateway(settings).call

    def start(self) -> None:
        for follow in (self._follow_tasks, self._follow_notices):
            threading.Thread(target=asyncio.run, args=[self._keep(follow)], daemon=True).start()

    async def _keep(self, follow: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                await follow()
            except Refusal:
                await asyncio.sleep(_RETRY_SECONDS)

    async def _follow_tasks(self) -> None:
        changes, shown = await self._call(ReadChanges(task="")), None
        self.connected.emit()
        self.update.emit(await self._call(ShowUpdate()))
        try:
            while True:
                inbox = await self._call(ListInbox(limit=_LISTED))
                tasks = [(item.task.id, item.reason, item.task.title) for item in inbox.items]
                if (inbox.total, tasks) != shown:
                    self.attention.emit(shown := (inbox.total, tasks))
                await asyncio.sleep(_REST_SECONDS)
                changes = await self._call(ReadChanges(changes.number, _WAIT_SECONDS))
                if changes.reset:
                    return
                if "update" in changes.topics:
                    self.update.emit(await self._call(ShowUpdate()))
        finally:
            self.attention.emit(None)

    async def _follow_notices(self) -> None:
        after = 0
        while True:
            news = await self._call(ReadNotices(after, _WAIT_SECONDS))
            after = news.number
            for announcement in news.announcements:
                if announcement.due:
                    self.notice.emit(announcement.notice)
