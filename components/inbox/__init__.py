"""Everything that needs a person, across workspaces, and below it what is running."""

import asyncio

import param

from iwf.api.inbox import ListInbox
from iwf.client.following import Follower

from ..base import Screen, View, action

_TRAY = "M3 13l3-8h12l3 8v5a1 1 0 01-1 1H4a1 1 0 01-1-1zM3 13h5l1 3h6l1-3h5"
_BATCH_SECONDS = 0.1


class Inbox(View):
    """`Inbox()`. Opening an item sets `task_id`."""

    task_id = param.String(default=None, allow_None=True, doc="The selected task.")
    limit = param.Integer(default=50, bounds=(1, 10_000), doc="How many tasks each list shows.")
    paused = param.Boolean(default=False, doc="Stop following changes.")

    screen = Screen("inbox", "Inbox", "main", _TRAY, order=-10)
    feed_follows = ("limit", "paused")

    @action
    async def choose(self, task_id: str) -> None:
        self.task_id = task_id

    async def feed(self) -> None:
        if self.paused:
            return
        shown = None
        async for _ in Follower(self.gateway):
            if (inbox := await self.ask(ListInbox(self.limit))) != shown:
                await self.push("inbox", shown := inbox)
            await asyncio.sleep(_BATCH_SECONDS)
