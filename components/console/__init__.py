"""A task's transcript as it grows, with the box that answers or steers its agent."""

import asyncio
from typing import Any

import param

from iwf.api.conversation import ListQueue, ListRuntimes, Log, ReadLog
from iwf.api.reading import ReadStanding
from iwf.api.task import ShowTask, State
from iwf.client.following import Follower

from ..base import WAIT_SECONDS, Screen, View, action
from ..streams import together
from . import pages

FIRST_ITEMS = 60
PAGE_ITEMS = 450
_MOST_EVENTS = 6000
_FLOOD_EVENTS = 3000
_FRAME_SECONDS = 0.008
_FLOOD_FRAME_SECONDS = 0.15
_SECONDS_AN_EVENT = 0.004


class Console(View):
    """`Console(task_id="k3f9qd")`."""

    task_id = param.String(default=None, allow_None=True, doc="The task to follow.")
    route = param.Dict(default=None, allow_None=True, doc="Its `event` is shown.")

    screen = Screen("console", "Console", "task", order=0)
    feed_follows = ("task_id",)

    _resume_at: tuple[str, int] | None = None

    @action
    async def earlier(self, task_id: str, end: int) -> dict[str, Any]:
        return pages.page(await self._read_back(task_id, end, PAGE_ITEMS))

    @action
    async def later(self, task_id: str, start: int) -> dict[str, Any]:
        return pages.page(await self.ask(ReadLog(task_id, start, limit=PAGE_ITEMS)))

    @action
    async def around(self, task_id: str, number: int) -> dict[str, Any]:
        before = await self._read_back(task_id, number + 1, FIRST_ITEMS)
        after = await self.ask(
            ReadLog(task_id, before.start + len(before.events), limit=PAGE_ITEMS)
        )
        return pages.page(
            Log(before.events + after.events, before.start, after.total, after.active)
        )

    @action
    async def whole(self, task_id: str, number: int) -> pages.Item:
        (event,) = (await self.ask(ReadLog(task_id, number, limit=1))).events
        return pages.item(number, event, whole=True)

    @action
    async def follow(self, task_id: str, start: int | None) -> None:
        """Stream from this event on, or without one, from the last page."""
        self._resume_at = None if start is None else (task_id, start)
        self.refresh()

    async def feed(self) -> None:
        if not (task_id := self.task_id):
            return
        resume, self._resume_at = self._resume_at, None
        if resume and resume[0] == task_id:
            start = resume[1]
        else:
            start = await self._push_last_page("opened", task_id)
        await together(self._follow_log(task_id, start), self._follow_task(task_id, start == 0))

    async def _push_last_page(self, event: str, task_id: str) -> int:
        page = pages.page(await self._read_back(task_id, None, FIRST_ITEMS))
        await self.push(event, {"id": task_id, **page})
        return int(page["end"])

    async def _read_back(self, task_id: str, end: int | None, items: int) -> Log:
        """About so many items before `end`, from the beginning of one."""
        log = await self.ask(ReadLog(task_id, end=end, limit=items))
        while log.start and len(pages.beginnings(log)) < items and len(log.events) < _MOST_EVENTS:
            more = await self.ask(ReadLog(task_id, end=log.start, limit=2 * len(log.events)))
            log.events[:0], log.start = more.events, more.start
            if all(not getattr(event, "continues", False) for event in more.events):
                break  # the page was short for its size in bytes
        if log.start and (skipped := next(iter(pages.beginnings(log)[-items:]), 0)):
            log.events, log.start = log.events[skipped:], log.start + skipped
        return log

    async def _follow_log(self, task_id: str, start: int) -> None:
        while True:
            log = await self.ask(ReadLog(task_id, start, limit=PAGE_ITEMS, wait=WAIT_SECONDS))
            if log.total - start > _FLOOD_EVENTS:
                # Far behind a flood or after a sleep. Scrolling up loads the rest.
                start = await self._push_last_page("skipped", task_id)
            elif log.events:
                await self.push("more", {"id": task_id, **pages.page(log)})
                start = log.start + len(log.events)
            # A flood is drawn in fewer, larger steps, which leaves the browser time for the reader.
            rest = min(_SECONDS_AN_EVENT * len(log.events), _FLOOD_FRAME_SECONDS)
            await asyncio.sleep(max(rest, _FRAME_SECONDS))

    async def _follow_task(self, task_id: str, empty: bool) -> None:
        abilities = {runtime.name: runtime.can for runtime in await self.ask(ListRuntimes())}
        follower, shown, queue, stage = Follower(self.gateway, task=task_id), None, [], None
        async for changes in follower:
            if not (task := follower.tasks.get(task_id)):
                continue
            can = abilities.get(task.runtime or "", [])
            unstarted = "edit" in task.verbs or (task.state is State.FAILED and not task.turns)
            moved = stage != (stage := task.state)
            if moved or "queue" in changes.topics:
                queue = await self.ask(ListQueue(task_id))
            prompt = (await self.ask(ShowTask(task_id))).prompt if empty and unstarted else ""
            state = {
                "id": task.id,
                "state": task.state,
                "verbs": task.verbs,
                "question": task.question,
                "can": can,
                "queue": queue,
                "prompt": prompt[: pages.SHOWN_CHARACTERS],
            }
            if state != shown:
                await self.push("task", shown := state)
            if moved and "messages" in can:
                standing = await self.ask(ReadStanding(task_id))
                await self.push("standing", {"id": task_id, "items": standing})
