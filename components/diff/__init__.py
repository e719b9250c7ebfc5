"""A task's changes in colour, with Merge and Discard."""

import param

from iwf.api.review import ReadDiff
from iwf.api.task import ShowTask

from ..base import Screen, View
from ..following import Follower


class Diff(View):
    """`Diff(task_id="k3f9qd")`. Merge takes exactly the files that it shows."""

    task_id = param.String(default=None, allow_None=True, doc="The task to review.")

    screen = Screen("diff", "Diff", "task", order=10)
    feed_follows = ("task_id",)

    async def feed(self) -> None:
        if not (task_id := self.task_id):
            return
        follower, seen = Follower(self.gateway, task=task_id), None
        async for _ in follower:
            task = follower.tasks.get(task_id) or await self.ask(ShowTask(task_id))
            if seen != (seen := (task.state, task.turns, task.activity, task.start_commit)):
                diff = await self.ask(ReadDiff(task_id, stat=True)) if task.start_commit else None
                await self.push("review", {"task": task, "diff": diff})
