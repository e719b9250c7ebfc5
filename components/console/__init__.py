"""A task's transcript as it grows, with the box that answers or steers its agent."""

import asyncio
from typing import Any

import msgspec
import param

from iwf.api import events
from iwf.api.conversation import ListRuntimes, Log, ReadLog
from iwf.api.task import ShowTask

from ..base import WAIT_SECONDS, Screen, View, action
from ..following import Follower

PAGE = 300
SHOWN_CHARACTERS = 20_000
_FRAME_SECONDS = 0.012


def _clip(text: str) -> str:
    rest = len(text) - SHOWN_CHARACTERS
    if rest <= 0:
        return text
    return f"{text[:SHOWN_CHARACTERS]}\n… {rest:,} more characters; iwf task log --json has them"


def _row(event: events.Event) -> dict[str, Any]:
    row: dict[str, Any] = msgspec.to_builtins(event)
    if "input" in row:
        row["text"] = "\n".join(f"{name}: {value}" for name, value in row.pop("input").items())
    if row.get("text"):
        row["text"] = _clip(row["text"])
    return row


def _page(log: Log) -> dict[str, Any]:
    return {"start": log.start, "events": [*map(_row, log.events)]}


class Console(View):
    """`Console(task_id="k3f9qd")`."""

    task_id = param.String(default=None, allow_None=True, doc="The task to follow.")

    screen = Screen("console", "Console", "task", order=0)
    feed_follows = ("task_id",)

    @action
    async def earlier(self, end: int) -> dict[str, Any]:
        return _page(await self.ask(ReadLog(self.task_id or "", end=end, limit=PAGE)))

    async def feed(self) -> None:
        if not (task_id := self.task_id):
            return
        log = await self.ask(ReadLog(task_id, limit=PAGE))
        await self.push("opened", {"id": task_id, **_page(log)})
        streams = [
            asyncio.create_task(self._follow_log(task_id, log.start + len(log.events))),
            asyncio.create_task(self._follow_task(task_id, log.total == 0)),
        ]
        try:
            await asyncio.gather(*streams)
        finally:
            for stream in streams:
                stream.cancel()

    async def _follow_log(self, task_id: str, start: int) -> None:
        while True:
            log = await self.ask(ReadLog(task_id, start, limit=PAGE, wait=WAIT_SECONDS))
            if log.total - start > 10 * PAGE:
                # Far behind a flood or after a sleep: jump to the end. Scrolling up loads the rest.
                log = await self.ask(ReadLog(task_id, limit=PAGE))
                await self.push("opened", {"id": task_id, **_page(log)})
            elif log.events:
                await self.push("more", _page(log))
            start = log.start + len(log.events)
            await asyncio.sleep(_FRAME_SECONDS)

    async def _follow_task(self, task_id: str, unstarted: bool) -> None:
        can = {runtime.name: runtime.can for runtime in await self.ask(ListRuntimes())}
        follower, shown = Follower(self.gateway, task=task_id), None
        async for _ in follower:
            if task := follower.tasks.get(task_id):
                unstarted = unstarted and "edit" in task.verbs
                state = {
                    "id": task.id,
                    "state": task.state,
                    "verbs": task.verbs,
                    "question": task.question,
                    "steerable": "messages" in can.get(task.runtime or "", ()),
                    "prompt": _clip((await self.ask(ShowTask(task_id))).prompt)
                    if unstarted
                    else None,
                }
                if state != shown:
                    await self.push("task", shown := state)
