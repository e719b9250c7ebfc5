"""A task's pull or merge request: push, create, CI, reviews and merge."""

import param

from iwf.api.pull import ShowPull
from iwf.client.following import Follower

from ..base import Screen, View


class Pull(View):
    task_id = param.String(default=None, allow_None=True, doc="The task.")

    screen = Screen("pr", "PR", "task", order=30)
    feed_follows = ("task_id",)

    async def feed(self) -> None:
        if not (task_id := self.task_id):
            return
        follower, seen = Follower(self.gateway, task=task_id), None
        async for changes in follower:
            if task := follower.tasks.get(task_id):
                moved = seen != (seen := (task.state, task.head, task.title, task.risk))
                if moved or "pulls" in changes.topics:
                    status = await self.ask(ShowPull(task_id))
                    await self.push("page", {"task": task, "status": status})
