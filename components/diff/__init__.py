"""A task's changes as they are made, with comments, Merge and Discard."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import msgspec
import param

from iwf.api import review as api
from iwf.api.task import ShowTask, Task
from iwf.client.following import Follower
from iwf.errors import Refusal

from ..base import Screen, View, action
from ..streams import edits, together


class Diff(View):
    """`Diff(task_id="k3f9qd")`. Merge takes exactly the files that it shows."""

    task_id = param.String(default=None, allow_None=True, doc="The task to review.")
    scope = param.String(
        default="all",
        regex=r"^(all|last-turn|unseen|[1-9]\d{0,8})$",
        doc="Which changes: all, last-turn, unseen, or a turn's number.",
    )
    route = param.Dict(default=None, allow_None=True, doc="Its `turn` and `file` are shown.")

    screen = Screen("diff", "Diff", "task", order=10)
    feed_follows = ("task_id", "scope")

    @action
    async def choose(self, scope: str) -> None:
        self.scope = scope

    async def feed(self) -> None:
        if self.task_id:
            await _Feed(self, self.task_id, self.scope).run()


class _Stale(asyncio.Event):
    """Iterate over it to refresh something: once, however often it was set in the meantime."""

    async def __aiter__(self) -> AsyncIterator[None]:
        while await self.wait():
            self.clear()
            yield


class _Feed:
    def __init__(self, view: Diff, task_id: str, scope: str) -> None:
        self._view = view
        self._id = task_id
        self._scope = scope
        self._task: Task | None = None
        self._diff: api.Diff | None = None
        self._changes, self._notes, self._worktree = _Stale(), _Stale(), _Stale()

    async def run(self) -> None:
        await together(self._follow_task(), self._follow_edits(), self._show(), self._show_notes())

    async def _follow_task(self) -> None:
        follower, stage = Follower(self._view.gateway, task=self._id), None
        async for changes in follower:
            task = follower.tasks.get(self._id) or await self._view.ask(ShowTask(self._id))
            if self._task != (task := msgspec.structs.replace(task, activity=None)):
                self._task = task
                await self._view.push("task", task)
            if (
                stage != (stage := (task.state, task.turns, task.start_commit))
                and task.start_commit
            ):
                self._changes.set()
            if changes.reset or f"review:{self._id}" in changes.topics:
                self._notes.set()

    async def _follow_edits(self) -> None:
        async for _ in self._worktree:
            with suppress(Refusal):  # it has no worktree, but may get one with its next state
                async for _ in edits(self._view.gateway, task=self._id):
                    self._changes.set()

    async def _show(self) -> None:
        part = {"turn": int(self._scope)} if self._scope.isdecimal() else {"scope": self._scope}
        request = msgspec.convert({"id": self._id, "stat": True, **part}, api.ReadDiff)
        async for _ in self._changes:
            shown: dict[str, Any] = {"id": self._id, "scope": self._scope}
            try:
                diff = await self._view.ask(request)
            except Refusal as refusal:
                self._diff, error = None, {"cause": refusal.cause, "remedy": refusal.remedy}
                await self._view.push("changes", shown | {"error": error})
            else:
                if diff != self._diff:
                    first = None if self._diff else await self._first_hunks(diff)
                    self._diff = diff
                    await self._view.push("changes", shown | {"diff": diff, "first": first})
                    self._notes.set()
            self._worktree.set()

    async def _first_hunks(self, diff: api.Diff) -> api.Hunks | None:
        """They travel with the list, so that the first screen needs no second round trip."""
        for file in diff.files[:1]:
            if not (file.binary or file.lock):
                with suppress(Refusal):
                    request = api.ReadHunks(self._id, file.path, file.old_blob, file.new_blob)
                    return await self._view.ask(request)
        return None

    async def _show_notes(self) -> None:
        async for _ in self._notes:
            if diff := self._diff:
                comments = api.ListComments(self._id, diff.fork_commit, diff.tree)
                notes = {
                    "id": self._id,
                    "comments": await self._view.ask(comments),
                    "viewed": await self._view.ask(api.ListViewed(self._id)),
                }
                await self._view.push("notes", notes)
