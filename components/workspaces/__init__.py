"""The registered repositories, and the limit on agents."""

from iwf.api.conversation import ListRuntimes
from iwf.api.system import ShowConfig
from iwf.api.workspace import ListWorkspaces

from ..base import Screen, View
from ..following import Follower


class Workspaces(View):
    screen = Screen(
        "workspaces", "Manage workspaces", "main", "M4 7h9M19 7h1M4 17h1M11 17h9M16 4v6M8 14v6", 80
    )

    async def feed(self) -> None:
        async for changes in Follower(self.gateway, task=""):
            if changes.reset or {"workspaces", "config"} & set(changes.topics):
                page = {
                    "workspaces": await self.ask(ListWorkspaces()),
                    "runtimes": await self.ask(ListRuntimes()),
                    "config": await self.ask(ShowConfig()),
                }
                await self.push("page", page)
