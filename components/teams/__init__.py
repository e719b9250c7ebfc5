"""A workspace's team: its specs, roles and manual steps, and one spec turn by turn."""

import asyncio

import param

from iwf.api.ops import ListOps
from iwf.api.specs import ListSpecs, ShowSpec
from iwf.api.teams import ListTeams, ShowTeam
from iwf.api.workspace import ListWorkspaces
from iwf.client.following import Follower

from ..base import Screen, View, action

_PEOPLE = (
    "M9 5a3 3 0 100 6 3 3 0 000-6zM3 19c0-3 2.500-5 6-5s6 2 6 5M16 5.200a3 3 0 010 5.600"
    "M18 14.400c1.900.7 3 2.300 3 4.600"
)
_TOPICS = {"specs", "team", "ops", "agents", "workspaces", "project"}
_BATCH_SECONDS = 0.15
_PAGE = 20


class Teams(View):
    """`Teams(route={"team": "shop"})` shows a team, and `Teams(route={"spec": "A-1"})` a spec."""

    route = param.Dict(default={}, allow_None=True, doc="Its `spec`, or else its `team`, is shown.")
    team = param.String(default=None, allow_None=True, doc="The workspace that is followed.")
    spec = param.String(default=None, allow_None=True, doc="The spec that is followed.")
    limit = param.Integer(default=_PAGE, bounds=(1, 10_000), doc="How many specs it lists.")

    screen = Screen("teams", "Teams", "main", _PEOPLE, order=16)
    feed_follows = ("team", "spec", "limit")

    @param.depends("route", watch=True, on_init=True)
    def _follow_route(self) -> None:
        route = self.route or {}
        self.param.update(team=route.get("team"), spec=route.get("spec"))

    @action
    async def more(self) -> None:
        self.limit = min(self.limit * 3, 10_000)

    async def feed(self) -> None:
        team, spec = self.team, self.spec
        async for changes in Follower(self.gateway):
            moved = changes.reset or not _TOPICS.isdisjoint(changes.topics)
            if moved or any(task.spec or task.ops for task in changes.tasks):
                if spec:
                    await self._push_spec(spec)
                else:  # once chosen, it stays, whichever team is busiest later
                    team = await self._push_team(team)
                await asyncio.sleep(_BATCH_SECONDS)

    async def _push_spec(self, name: str) -> None:
        spec = await self.ask(ShowSpec(name))
        steps = await self.ask(ListOps(spec.workspace, all=True))
        own = [step for step in steps if step.spec_id == spec.id]
        await self.push("spec", {"asked": name, "spec": spec, "ops": own})

    async def _push_team(self, asked: str | None) -> str | None:
        names = [workspace.name for workspace in await self.ask(ListWorkspaces())]
        page: dict[str, object] = {"workspaces": names}
        name = None
        if names:
            name = asked if asked in names else await self._busiest() or names[0]
            page["team"] = await self.ask(ShowTeam(name))
            page["specs"] = specs = await self.ask(ListSpecs(name, self.limit))
            page["more"] = len(specs) == self.limit
            page["ops"] = await self.ask(ListOps(name, all=True))
        await self.push("team", page)
        return name

    async def _busiest(self) -> str | None:
        specs, teams = await self.ask(ListSpecs(limit=1)), await self.ask(ListTeams())
        return specs[0].workspace if specs else teams[0].workspace if teams else None
