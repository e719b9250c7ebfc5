"""A task's turns: see what each changed, rewind to it, or fork from it."""

import param

from iwf.api.checkpoint import ListCheckpoints
from iwf.api.task import ShowTask
from iwf.client.following import Follower

from ..base import Screen, View

_CLOCK = "M4 12a8 8 0 108-8 8 8 0 00-6.5 3.3M4 4v4h4M12 8v4l3 2"


class Checkpoints(View):
    task_id = param.String(default=None, allow_None=True, doc="Whose turns to show.")

    screen = Screen("turns", "Turns", "task", _CLOCK, 15)
    feed_follows = ("task_id",)

    async def feed(self) -> None:
        if not (task_id := self.task_id):
            return
        follower, seen = Follower(self.gateway, task=task_id), None
        async for changes in follower:
            task = follower.tasks.get(task_id) or await self.ask(ShowTask(task_id))
            # While the agent works, edits make no new checkpoint.
            paused = "rewind" in task.verbs
            now = (task.state, task.turns, task.start_commit, paused and task.files_tree)
            if seen != (seen := now) or f"checkpoints:{task_id}" in changes.topics:
                await self.push("turns", [task, await self.ask(ListCheckpoints(task_id))])
