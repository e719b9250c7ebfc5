"""Keeping `conflicts_with` and `base_conflicts` true while files change and branches move."""

import asyncio
import logging
from functools import partial
from pathlib import Path

import networkx as nx

from ..api import radar as api
from ..api.task import State, Task
from ..edits.service import Edits, Work
from ..edits.watch import watch_branches
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal
from ..git.repository import Repository
from ..landing.service import Landing
from ..lifecycle.transitions import CLOSED, PAUSED, WORKING
from ..workspaces.service import Workspaces
from .forecast import Forecast

Base = tuple[str, str]
"""A workspace's name and a branch."""
_REST_SECONDS = 0.1
_MOST_FILES_ON_A_TASK = 100
log = logging.getLogger(__name__)


class Radar(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._forecasts: dict[Base, Forecast] = {}
        self._watched: dict[str, Path] = {}
        self._stale: set[Base] = set()
        self._sweeping: asyncio.Task[None] | None = None

    def open(self) -> None:
        self._edits = self.engine.service(Edits)
        self._workspaces = self.engine.service(Workspaces)
        self._edits.listeners.append(self._edited)
        self.ledger.watchers.append(self._task_changed)

    @handles(api.ListConflicts)
    async def list_conflicts(self, request: api.ListConflicts) -> list[api.Clash]:
        task, tasks = self.ledger[request.id], self.ledger.plan.tasks
        return [
            api.Clash(other, tasks[other].title if other else task.base, files)
            for other, files in self._clashes(task).items()
            if other is None or other in tasks
        ]

    @handles(api.UpdateTask)
    async def update(self, request: api.UpdateTask) -> Task:
        task = self.ledger[request.id]
        tip = await self._workspaces.repository(task).tip(task.base)
        with self.ledger.change() as change:
            task = change[task.id]
            if not task.branch or task.state not in PAUSED | WORKING | {State.QUEUED}:
                raise Refusal(
                    f"Cannot update task {task.id}: it is {task.state.words}.",
                    "Only a task that is at work, paused or in review can be updated.",
                )
            self.engine.service(Landing).update(change, task.id, to_merge=[tip])
        return await self.ledger.outcome(task.id)

    def _clashes(self, task: Task) -> dict[str | None, list[str]]:
        forecast = self._forecasts.get((task.workspace, task.base))
        if not (forecast and (work := self._edits.work.get(task.id))):
            return {}
        clashes = dict(forecast.clashes.get(task.id, {}))
        if task.stacked_on and None in clashes:  # the rest is for the task below it to mend
            own = {path for file in work.files for path in (file.path, file.old_path)}
            clashes[None] = [path for path in clashes[None] if path in own]
        return {other: files for other, files in clashes.items() if files}

    async def _edited(self, task_id: str, _: Work) -> None:
        task = self.ledger[task_id]
        if not task.step:
            self._outdate((task.workspace, task.base))

    def _task_changed(self, old: Task | None, new: Task | None) -> None:
        if old and new and old.branch and not new.step and _standing(old) != _standing(new):
            self._outdate((new.workspace, new.base))

    def _branch_moved(self, workspace: str, branch: str | None) -> None:
        for base in self._forecasts:
            if base[0] == workspace and branch in (None, base[1]):
                self._outdate(base)

    def _outdate(self, base: Base) -> None:
        self._stale.add(base)
        if not self._sweeping or self._sweeping.done():
            self._sweeping = self.engine.spawn(self._sweep())

    async def _sweep(self) -> None:
        while self._stale:
            bases, self._stale = self._stale, set()
            for base in bases:
                try:
                    await self._forecast(base)
                except (Refusal, OSError) as error:
                    log.warning("Conflicts on %s cannot be predicted: %s", base[1], error)
            await asyncio.sleep(_REST_SECONDS)

    async def _forecast(self, base: Base) -> None:
        name, branch = base
        if not (workspace := self._workspaces.by_name.get(name)):
            return
        repository = Repository(workspace.path)
        forecast = self._forecasts.setdefault(base, Forecast(repository))
        if name not in self._watched:
            moved = partial(self._branch_moved, name)
            self._watched[name] = await watch_branches(self._edits.events, repository.path, moved)
        tip, tasks = await repository.find_branch(branch), self.ledger.plan.tasks
        on_base = [
            key
            for key in self._edits.work
            if (tasks[key].workspace, tasks[key].base) == base and not tasks[key].step
        ]
        work = {key: done for key in on_base if (done := self._edits.work[key]).files}
        before = forecast.clashes
        below = {pair for key in work for pair in tasks[key].stacked_on.items()}
        heads = sorted(head for key, head in below if tasks[key].state is State.MERGED)
        situation = ([tip, *heads] if tip else [], work if tip else {}, self._both_land)
        try:
            await forecast.update(*situation)
        except Refusal:  # `git gc` may have taken the trial merges
            forecast = self._forecasts[base] = Forecast(repository)
            await forecast.update(*situation)
        self._show([*on_base, *before])
        if forecast.clashes != before:
            self.engine.changes.publish("conflicts")
        if not on_base:
            del self._forecasts[base]
            if all(other != name for other, _ in self._forecasts):
                self._edits.events.forget(self._watched.pop(name))

    def _both_land(self, one: str, other: str) -> bool:
        """Of attempts only one is kept, and a stacked task follows the one below it."""
        plan = self.ledger.plan
        if one not in plan.tasks or other not in plan.tasks or other in plan[one].rivals:
            return False
        orders = ((one, other), (other, one))
        return not any(
            plan[top].stacked_on and nx.has_path(plan.graph, below, top) for below, top in orders
        )

    def _show(self, task_ids: list[str]) -> None:
        news = {}
        for task in filter(None, map(self.ledger.plan.tasks.get, task_ids)):
            clashes = self._clashes(task)
            others = sorted(filter(None, clashes))
            files = clashes.get(None, [])[:_MOST_FILES_ON_A_TASK]
            if (others, files) != (task.conflicts_with, task.base_conflicts):
                news[task.id] = {"conflicts_with": others, "base_conflicts": files}
        if news:
            with self.ledger.change() as change:
                for task_id, fields in news.items():
                    change.update(task_id, **fields)


def _standing(task: Task) -> tuple[object, ...]:
    return task.state in CLOSED, task.rivals, task.after
