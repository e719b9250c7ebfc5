"""Saved agents, and the AGENTS.md library."""

from iwf.api.conversation import ListRuntimes
from iwf.api.instructions import ListInstructions
from iwf.api.saved_agents import ListAgents
from iwf.client.following import Follower

from ..base import Screen, View

_ROBOT = "M5 9h14v10H5zM12 9V5M9.5 13.5v1M14.5 13.5v1M2 13v3M22 13v3"


class Agents(View):
    screen = Screen("agents", "Agents", "main", _ROBOT, 72)

    async def feed(self) -> None:
        async for changes in Follower(self.gateway, task=""):
            if changes.reset or {"agents", "instructions"} & {*changes.topics}:
                page = {
                    "agents": await self.ask(ListAgents()),
                    "runtimes": await self.ask(ListRuntimes()),
                    "library": await self.ask(ListInstructions()),
                }
                await self.push("page", page)
