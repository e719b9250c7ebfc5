"""The page: workspaces and screens at the side, the board, and the open task."""

from collections import Counter
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import param
from panel.viewable import Children

from iwf.api.operation import Gateway
from iwf.api.task import State, Task
from iwf.api.workspace import ListWorkspaces, Workspace
from iwf.lifecycle.transitions import CLOSED, RESTING

from ..base import Screen, View, action
from ..following import Follower

_NEEDS_A_PERSON: frozenset[State] = RESTING - CLOSED


@cache
def screens() -> dict[str, tuple[Screen, type[View]]]:
    """Every component that declares a screen, by the screen's key."""
    package = __name__.rpartition(".")[0]
    for path in Path(__file__).parents[1].glob("*/view.jsx"):
        import_module(f"{package}.{path.parent.name}")
    found = [(kind.screen, kind) for kind in View.__subclasses__() if kind.screen]
    return {entry[0].key: entry for entry in sorted(found, key=lambda entry: entry[0].order)}


class Shell(View):
    """Shows the screens that its route names: `screen`, `workspace`, `task`, `view`, `dialog`."""

    route = param.Dict(default={}, doc="The query of the page's address.")
    panes = Children(doc="The screens opened so far. Each stays, and so keeps its state.")

    feed_follows = ("route",)
    _rename = {"route": None}

    def __init__(self, gateway: Gateway | None = None, **params: Any) -> None:
        super().__init__(gateway, sizing_mode="stretch_both", **params)
        self._open: dict[str, View] = {}
        self._show(self.route.get("workspace"), self.route.get("task"))

    @action
    async def navigate(self, route: dict[str, str]) -> None:
        self.route = route

    async def feed(self) -> None:
        follower, shown = Follower(self.gateway), None
        workspaces: list[Workspace] = []
        async for changes in follower:
            if changes.reset or "workspaces" in changes.topics:
                workspaces = await self.ask(ListWorkspaces())
            task = follower.tasks.get(self.route.get("task", ""))
            workspace = self._workspace(workspaces, task)
            task_id = task.id if task else None
            self._show(workspace, task_id)
            waiting = Counter(
                other.workspace
                for other in follower.tasks.values()
                if other.state in _NEEDS_A_PERSON
            )
            page = {
                "route": self.route,
                "screens": [screen._asdict() for screen, _ in screens().values()],
                "keys": list(self._open),
                "visible": self._visible(task_id),
                "workspaces": [{"name": w.name, "waiting": waiting[w.name]} for w in workspaces],
                "workspace": workspace,
                "task": task,
            }
            if page != shown:
                await self.push("page", shown := page)

    def _workspace(self, workspaces: list[Workspace], task: Task | None) -> str | None:
        names = [workspace.name for workspace in workspaces]
        wanted = task.workspace if task else self.route.get("workspace")
        return wanted if wanted in names else next(iter(names), None)

    def _visible(self, task_id: str | None) -> dict[str, str]:
        """The screen in each place."""
        asked = {"main": "screen", "task": "view", "dialog": "dialog"}
        visible = {"main": "board", "task": "console"}
        for place, name in asked.items():
            if (entry := screens().get(self.route.get(name, ""))) and entry[0].place == place:
                visible[place] = entry[0].key
        return visible if task_id else {k: v for k, v in visible.items() if k != "task"}

    def _show(self, workspace: str | None, task_id: str | None) -> None:
        visible = self._visible(task_id).values()
        for key in visible:
            if key not in self._open:
                self._open[key] = screens()[key][1](self.gateway, sizing_mode="stretch_both")
        for key, pane in self._open.items():
            # A hidden screen is given nothing to follow.
            values = {"workspace": workspace, "task_id": task_id, "route": self.route}
            pane.param.update({
                name: value if key in visible else None
                for name, value in values.items()
                if name in pane.param
            })  # fmt: skip
        if len(self.panes) != len(self._open):
            self.panes = list(self._open.values())
