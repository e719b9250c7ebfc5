"""The other machines that run tasks, and the line that adds one."""

from iwf.api.runner import ListRunners
from iwf.client.following import Follower

from ..base import Screen, View

_RACK = "M4 5h16v6H4zM4 13h16v6H4zM7.5 8h.01M7.5 16h.01"


class Runners(View):
    screen = Screen("runners", "Runners", "main", _RACK, 75)

    async def feed(self) -> None:
        shown = None
        async for changes in (follower := Follower(self.gateway)):
            if changes.reset or "runners" in changes.topics:
                runners = await self.ask(ListRunners())
                held = {key for runner in runners for key in runner.tasks} & follower.tasks.keys()
                tasks = {
                    key: (follower.tasks[key].title, follower.tasks[key].state) for key in held
                }
                if (page := {"runners": runners, "tasks": tasks}) != shown:
                    await self.push("page", shown := page)
