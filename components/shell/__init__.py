"""The page. The browser arranges the tabs, and this gives each one that shows its component."""

import asyncio
from collections import Counter
from functools import cache
from heapq import nsmallest
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import param
from panel.io.state import state
from panel.viewable import Children

from iwf.api.operation import Gateway
from iwf.api.task import Task
from iwf.api.workspace import ListWorkspaces
from iwf.client.following import Follower
from iwf.inbox.reasons import NEEDS_A_PERSON
from iwf.lifecycle.transitions import CLOSED

from ..base import Screen, View, action

_MOST_FOUND = 8


@cache
def screens() -> dict[str, tuple[Screen, type[View]]]:
    """Every component that declares a screen, by the screen's key."""
    package = __name__.rpartition(".")[0]
    for path in Path(__file__).parents[1].glob("*/view.jsx"):
        import_module(f"{package}.{path.parent.name}")
    found = [(kind.screen, kind) for kind in View.__subclasses__() if kind.screen]
    return {entry[0].key: entry for entry in sorted(found, key=lambda entry: entry[0].order)}


def _offered() -> list[dict[str, Any]]:
    """A task's view with `also_without_task`, such as a terminal, is a main screen too."""
    offered = [screen._asdict() for screen, _ in screens().values()]
    return offered + [
        screen._replace(place="main")._asdict()
        for screen, kind in screens().values()
        if getattr(kind, "also_without_task", False)
    ]


def _count_as_loaded() -> None:
    """Panel drops changes until the browser has drawn the whole page, which may speak sooner."""
    if doc := state.curdoc:
        state._connected[doc] = state._loaded[doc] = True


class Showing(NamedTuple):
    """A screen in a tab. `tab` is empty for one that is no view of a task."""

    tab: str
    screen: str
    task_id: str | None


class Shell(View):
    """Its route has `screen`, `workspace`, `task`, `view` and `dialog`, and what screens add."""

    route = param.Dict(default={}, doc="The query of the page's address.")
    offered = param.List(doc="The screens that can be opened.")
    panes = Children(doc="The screens opened so far, tagged tab/screen. Each keeps its state.")

    _rename = {"route": None}

    def __init__(self, gateway: Gateway | None = None, **params: Any) -> None:
        super().__init__(gateway, sizing_mode="stretch_both", offered=_offered(), **params)
        self._open: dict[tuple[str, str], View] = {}
        self._tasks: dict[str, Task] = {}
        self._waiting: dict[str, str] = {}
        self._workspaces: list[str] | None = None
        self._task_tabs: dict[str, str] = {}
        self._last_workspace, self._page = self.route.pop("last-workspace", None), None
        # What the browser will most likely ask for comes with the page, which saves a round trip.
        route = self.route
        task = route.get("task")
        likely = [route.get("screen", "board"), "inbox", route.get("dialog", "")]
        self._showing = [Showing("", key, None) for key in likely]
        self._showing.append(Showing("task", route.get("view", "console"), task))
        self._task_tabs = {"task": task} if task else {}
        self._arrange(route.get("workspace") or self._last_workspace or None)

    def start_early(self, loop: asyncio.AbstractEventLoop) -> None:
        super().start_early(loop)
        asked_for = self._showing[-1] if self._task_tabs else self._showing[0]
        if pane := self._open.get(asked_for[:2]):
            pane.start_early(loop)

    @action
    async def arrange(self, wanted: dict[str, Any]) -> None:
        _count_as_loaded()
        self.route = wanted["route"]
        self._showing = [Showing(*entry) for entry in wanted["showing"]]
        self._task_tabs, self._last_workspace = wanted["taskTabs"], wanted["lastWorkspace"]
        await self._publish()

    @action
    async def find(self, query: str) -> list[dict[str, str]]:
        """Tasks that match every word: open ones first, then the latest."""
        words = query.casefold().split()

        def matches(task: Task) -> bool:
            text = f"{task.title} {task.id} {task.workspace}".casefold()
            return all(word in text for word in words)

        found = filter(matches, self._tasks.values())
        first = nsmallest(_MOST_FOUND, found, lambda task: (task.state in CLOSED, -task.changed_at))
        fields = ("id", "title", "state", "workspace")
        return [{name: getattr(task, name) for name in fields} for task in first]

    async def feed(self) -> None:
        follower, self._page = Follower(self.gateway), None
        async for changes in follower:
            self._tasks = follower.tasks
            if changes.reset:
                self._waiting.clear()
            for task_id in [*changes.removed, *(task.id for task in changes.tasks)]:
                self._waiting.pop(task_id, None)
            self._waiting |= {t.id: t.workspace for t in changes.tasks if t.state in NEEDS_A_PERSON}
            if changes.reset or "workspaces" in changes.topics:
                self._workspaces = [w.name for w in await self.ask(ListWorkspaces())]
            await self._publish()

    def _cleanup(self, root: Any = None) -> None:
        # Panel asks the model for its children, but Bokeh has emptied it when a session ends.
        for view in self._open.values():
            view._cleanup(root)
        super()._cleanup(root)

    async def _publish(self) -> None:
        if (names := self._workspaces) is None:
            return
        task = self._tasks.get(self.route.get("task", ""))
        wishes = [task and task.workspace, self.route.get("workspace"), self._last_workspace]
        workspace = next((name for name in [*wishes, *names] if name in names), None)
        self._arrange(workspace)
        waiting = Counter(self._waiting.values())
        page: Any = {
            "workspaces": [{"name": name, "waiting": waiting[name]} for name in names],
            "workspace": workspace,
            "tasks": {key: self._tasks.get(key) for key in self._task_tabs.values()},
        }
        if page != self._page:
            self._page = page
            await self.push("page", page)

    def _arrange(self, workspace: str | None) -> None:
        showing = {(s.tab, s.screen): s for s in self._showing if s.screen in screens()}
        for tab, key in showing.keys() - self._open.keys():
            self._open[tab, key] = screens()[key][1](
                self.gateway, sizing_mode="stretch_both", tags=[f"{tab}/{key}"]
            )
        kept = {"", "task", *self._task_tabs}
        self._open = {place: pane for place, pane in self._open.items() if place[0] in kept}
        for place, pane in self._open.items():
            # A hidden screen is given nothing to follow.
            values = {"workspace": None, "task_id": None, "route": None, "paused": True}
            given = self._values(showing[place], workspace) if place in showing else values
            pane.param.update({name: given[name] for name in given if name in pane.param})
        if self.panes != (panes := list(self._open.values())):
            self.panes = panes

    def _values(self, showing: Showing, workspace: str | None) -> dict[str, Any]:
        routed = self.route.get("task")
        of_a_task = screens()[showing.screen][0].place == "task"
        task_id = showing.task_id if of_a_task else routed
        if task := self._tasks.get(task_id or ""):
            workspace = task.workspace
        elif self._workspaces is not None:
            task_id = None
        route = self.route if showing.task_id in (None, routed) else {}
        return {"workspace": workspace, "task_id": task_id, "route": route, "paused": False}
