"""Cost, time to merge, time spent waiting for a person, and outcomes, as Bokeh plots."""

import asyncio
from typing import Any

import param
from panel.pane import Bokeh
from panel.viewable import Children

from iwf.api.operation import Gateway
from iwf.api.overview import ShowOverview
from iwf.api.workspace import ListWorkspaces
from iwf.client.following import Follower

from ..base import Screen, View
from .plots import daily_bars, outcome_bars

_BARS = "M4 20h16M7 16v-5M12 16V5M17 16V8"
_BATCH_SECONDS = 1


class Overview(View):
    """`Overview(days=7, only="shop")`."""

    days = param.Integer(default=30, bounds=(1, 3660), doc="Today and the days before it.")
    only = param.String(default="", doc="A workspace's name; empty for all.")
    paused = param.Boolean(default=False, doc="Stop following changes.")
    plots = Children(doc="Cost, time to merge and waiting by day, then outcomes by agent.")

    screen = Screen("overview", "Overview", "main", _BARS, order=60)
    feed_follows = ("days", "only", "paused")

    def __init__(self, gateway: Gateway | None = None, **params: Any) -> None:
        plots = [daily_bars("$0,0.00[00]"), daily_bars(), daily_bars(), outcome_bars()]
        panes = [Bokeh(plot, sizing_mode="stretch_both", margin=0) for plot in plots]
        super().__init__(gateway, plots=panes, **params)

    async def feed(self) -> None:
        if self.paused:
            return
        counted: dict[str, object] = {}
        async for changes in Follower(self.gateway):
            news = {task.id: (task.state, task.cost_usd) for task in changes.tasks}
            if changes.reset or changes.removed or news.items() - counted.items():
                counted |= news
                overview = await self.ask(ShowOverview(self.days, self.only or None))
                names = [workspace.name for workspace in await self.ask(ListWorkspaces())]
                await self.push("page", {"overview": overview, "workspaces": names})
                await asyncio.sleep(_BATCH_SECONDS)
