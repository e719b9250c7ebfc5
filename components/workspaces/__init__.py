"""The registered repositories and their options."""

import param

from iwf.api.conversation import ListRuntimes
from iwf.api.workspace import ListWorkspaces
from iwf.client.following import Follower

from ..base import Screen, View

_FOLDERS = (
    "M7 7a2 2 0 012-2h3l2 2h5a2 2 0 012 2v5a2 2 0 01-2 2H9a2 2 0 01-2-2zM3 9v8a3 3 0 003 3h11"
)


class Workspaces(View):
    workspace = param.String(default=None, allow_None=True, doc="The one whose options show.")

    screen = Screen("workspaces", "Workspaces", "main", _FOLDERS, 80)

    async def feed(self) -> None:
        async for changes in Follower(self.gateway, task=""):
            if changes.reset or "workspaces" in changes.topics:
                workspaces = await self.ask(ListWorkspaces())
                runtimes = await self.ask(ListRuntimes())
                await self.push("page", {"workspaces": workspaces, "runtimes": runtimes})
