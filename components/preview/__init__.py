"""A task's version of the project, running: a link to it, and its log."""

import param

from iwf.api.preview import ShowPreview
from iwf.api.workspace import ListWorkspaces
from iwf.client.following import Follower

from ..base import Screen, View


class Preview(View):
    """`Preview(task_id="k3f9qd")`."""

    task_id = param.String(default=None, allow_None=True, doc="The task to run.")

    route = param.Dict(default=None, allow_None=True, doc="Set on iwf's own page.")

    screen = Screen("preview", "Preview", "task", "M8 5l11 7-11 7z", 40)
    feed_follows = ("task_id",)

    async def feed(self) -> None:
        if not (task_id := self.task_id):
            return
        follower, shown = Follower(self.gateway, task=task_id), None
        async for _ in follower:
            preview = await self.ask(ShowPreview(task_id))
            paths = {found.name: found.path for found in await self.ask(ListWorkspaces())}
            page = {"preview": preview, "path": paths[follower.tasks[task_id].workspace]}
            if page != shown:
                await self.push("page", shown := page)
