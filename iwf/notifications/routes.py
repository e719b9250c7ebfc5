"""The channel to open pages: they say what they show, and are given what is due."""

import asyncio
from contextlib import suppress

import msgspec
from tornado.websocket import WebSocketClosedError

from ..api.notifications import MarkSeen, ReadNotices
from ..errors import Refusal
from ..web.handlers import Socket
from ..web.routes import route


class _Seen(msgspec.Struct):
    id: int
    attended: bool


@route("/notices")
class Notices(Socket):
    _relaying: "asyncio.Task[None] | None" = None

    def open(self, *args: str, **parts: str) -> None:
        self._relaying = asyncio.create_task(self._relay())

    async def on_message(self, message: str | bytes) -> None:
        with suppress(msgspec.DecodeError, Refusal):
            seen = msgspec.json.decode(message, type=_Seen)
            await self.call(MarkSeen(seen.id, self.caller.device or "", seen.attended))

    def on_close(self) -> None:
        if self._relaying:
            self._relaying.cancel()

    async def _relay(self) -> None:
        after = 0
        with suppress(Refusal, WebSocketClosedError):
            while True:
                news = await self.call(ReadNotices(after, wait=45))
                after, device = news.number, self.caller.device
                mine = [a for a in news.announcements if device not in a.seen_on + a.pushed_to]
                # An empty list too: proxies close a connection that is silent for a minute.
                await self.write_message(msgspec.json.encode(mine))
        self.close()
