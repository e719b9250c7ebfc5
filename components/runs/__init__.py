"""Runs of workflows: the list, and one run as a graph, a roadmap and a timeline."""

import asyncio

import param

from iwf.api.run import FollowRun, ShowRun

from ..base import WAIT_SECONDS, Screen, View
from ..board.layout import layered

_PLAY = "M12 3a9 9 0 100 18 9 9 0 000-18zM10 8.500l5.500 3.500-5.500 3.500z"
_BATCH_SECONDS = 0.08
_SECONDS_A_STEP = 0.001


class Runs(View):
    """`Runs()` lists them, and `Runs(route={"run": ID})` shows one."""

    route = param.Dict(default={}, allow_None=True, doc="Its `run` and `step` are shown.")
    run_id = param.String(default=None, allow_None=True, doc="The run that is followed.")

    screen = Screen("runs", "Runs", "main", _PLAY, order=15)
    feed_follows = ("run_id",)

    @param.depends("route", watch=True, on_init=True)
    def _follow_route(self) -> None:
        self.run_id = (self.route or {}).get("run")

    async def feed(self) -> None:
        if not (run_id := self.run_id):
            return
        news = await self.ask(FollowRun(run_id))
        places = layered({step.id: step.depends_on for step in news.run.steps})
        await self.push("places", places)
        while True:
            run = await self.ask(ShowRun(run_id, brief=True))
            await self.push("run", run)
            await asyncio.sleep(_BATCH_SECONDS + _SECONDS_A_STEP * len(run.steps))
            news = await self.ask(FollowRun(run_id, news.number, WAIT_SECONDS))
