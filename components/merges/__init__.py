"""What is ready to merge, the merge queue, and the history of merges."""

import param

from iwf.api.history import ListHistory
from iwf.api.landing import ListMergeQueue
from iwf.api.task import State
from iwf.client.following import Follower

from ..base import Screen, View, action

_JOIN = "M7 4v16M7 7c0 5 4 7 9 7M16 14a2 2 0 104 0 2 2 0 00-4 0"
_PAGE = 50


class Merges(View):
    """`Merges(workspace="shop")`, or without it those of all workspaces."""

    workspace = param.String(default=None, allow_None=True, doc="The workspace's name.")
    limit = param.Integer(default=_PAGE, bounds=(1, 100_000), doc="How many merges it shows.")

    screen = Screen("merges", "Merges", "main", _JOIN, 4)
    feed_follows = ("workspace", "limit")

    @action
    async def more(self) -> None:
        self.limit += _PAGE

    async def feed(self) -> None:
        follower, shown = Follower(self.gateway, workspace=self.workspace), None
        async for changes in follower:
            if changes.reset or changes.removed or "history" in changes.topics:
                merges = await self.ask(ListHistory(self.workspace, limit=self.limit))
                await self.push("history", {"merges": merges, "more": len(merges) == self.limit})
            ready = [t for t in follower.tasks.values() if t.state is State.AWAITING_REVIEW]
            waiting = {"ready": ready, "queue": await self.ask(ListMergeQueue(self.workspace))}
            if waiting != shown:
                await self.push("waiting", shown := waiting)
