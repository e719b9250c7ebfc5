"""The attempts of a best-of-N, side by side."""

from contextlib import suppress

import param

from iwf.api.attempts import ShowAttempts
from iwf.api.review import ChangedFile, ReadDiff
from iwf.client.following import Follower
from iwf.errors import Refusal

from ..base import Screen, View


class Attempts(View):
    route = param.Dict(default=None, allow_None=True, doc="Its `task` is any of the attempts.")

    screen = Screen("attempts", "Compare attempts", "dialog")
    feed_follows = ("route",)
    _rename = {"route": None}

    async def feed(self) -> None:
        route = self.route or {}
        if route.get("dialog") != "attempts" or not route.get("task"):
            return await self.push("comparison", None)
        files: dict[str, list[ChangedFile]] = {}
        versions: dict[str, object] = {}
        async for changes in Follower(self.gateway):
            moved = any(task.id in versions for task in changes.tasks)
            if not (changes.reset or moved or "advice" in changes.topics):
                continue
            contest = await self.ask(ShowAttempts(route["task"]))
            for task in (attempt.task for attempt in contest.attempts):
                if versions.get(task.id) != (version := (task.files_tree, task.head)):
                    versions[task.id] = version
                    with suppress(Refusal):  # it has not started
                        files[task.id] = (await self.ask(ReadDiff(task.id, stat=True))).files
            await self.push("comparison", {"contest": contest, "files": files})
        return None
