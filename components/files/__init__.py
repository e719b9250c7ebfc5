"""The files of a task's worktree or a workspace, with an editor."""

import param

from iwf.api.files import ListFiles

from ..base import Screen, View
from ..streams import edits


class Files(View):
    """`Files(task_id="k3f9qd")` or `Files(workspace="shop")`."""

    task_id = param.String(default=None, allow_None=True, doc="Show this task's worktree.")
    workspace = param.String(default=None, allow_None=True, doc="Without a task, show this one.")
    route = param.Dict(default=None, allow_None=True, doc="Its `file` is opened.")

    screen = Screen("files", "Files", "task", "M6 3h8l4 4v14H6zM14 3v4h4", 20)
    also_without_task = True
    feed_follows = ("task_id", "workspace")

    async def feed(self) -> None:
        root = {"task": self.task_id} if self.task_id else {"workspace": self.workspace}
        if not (name := self.task_id or self.workspace):
            return
        shown, revision = None, 0
        async for _ in edits(self.gateway, **root):
            if shown != (listing := await self.ask(ListFiles(**root))):
                await self.push("listing", {"of": name, "listing": (shown := listing)})
            await self.push("revision", revision := revision + 1)
