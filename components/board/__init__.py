"""A workspace's tasks as a graph, and beside it the loose ones, which have no arrow or place."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any

import param
from panel.pane import Bokeh
from panel.viewable import Child

from iwf.api.task import Task
from iwf.api.workspace import ListWorkspaces
from iwf.client.following import Follower
from iwf.lifecycle.transitions import CLOSED

from ..base import Screen, View, action
from .layout import Position, layered
from .plot import graph_plot

_GRAPH = "M3 4h7v6H3zM3 14h7v6H3zM15 9h6v6h-6zM10 7h2.500v10H10M12.500 12H15"
_REST_PER_WORK = 8
_CARD_FIELDS = (
    *("id", "title", "state", "runtime", "model", "cost_usd", "lines_added", "lines_removed"),
    *("after", "verbs", "conflicts_with", "base_conflicts", "risk", "base", "created_at"),
    *("agent", "cost_estimated", "silent_since", "rivals", "runs_on"),
)


def _card(task: Task) -> dict[str, Any]:
    note = (task.question and task.question.text) or task.error or task.activity or task.waits_for
    if not note and task.files_changed == 0:
        note = "No changes"
    card = {name: getattr(task, name) for name in _CARD_FIELDS}
    card |= {"note": (note or "")[:120], "saved": task.position is not None}
    return {name: value for name, value in card.items() if value}


def _has_card(task: Task) -> bool:
    """A workflow's steps have their run's graph, and a reviewer's task is gone once it is done."""
    return task.step is None and not (task.serves and task.state in CLOSED)


def _current(tasks: Mapping[str, Task], hours: float | None) -> set[str]:
    """Open tasks, their predecessors, and what was closed within these hours."""
    since = 0 if hours is None else time.time() - hours * 3600
    needed = {key for task in tasks.values() if task.state not in CLOSED for key in task.after}
    return {
        key
        for key, task in tasks.items()
        if task.state not in CLOSED or task.changed_at > since or key in needed
    }


def _places(tasks: Mapping[str, Task], shown: set[str]) -> dict[str, Position]:
    sources = {key for task in tasks.values() for key in task.after}
    drawn = [t for k, t in tasks.items() if k in shown and (t.after or t.position or k in sources)]
    return layered({t.id: t.after for t in drawn}, {t.id: t.position for t in drawn if t.position})


class Board(View):
    """`Board(workspace="shop")`. A click on a card sets `task_id`."""

    workspace = param.String(default="", allow_None=True, doc="Its name; empty for the first.")
    task_id = param.String(default=None, allow_None=True, doc="The selected task.")
    closed_hours = param.Number(
        default=24, allow_None=True, doc="How long merged and discarded tasks show; None for ever."
    )
    plot = Child(doc="The Bokeh graph, which draws the board from afar.")

    screen = Screen("board", "Board", "main", _GRAPH, order=0)
    feed_follows = ("workspace", "closed_hours")

    @action
    async def choose(self, task_id: str) -> None:
        self.task_id = task_id

    @action
    async def switch(self, workspace: str) -> None:
        self.workspace = workspace

    @action
    async def add_plot(self) -> None:
        """Only a large graph needs it, so the others load without."""
        if self.plot is None:
            self.plot = Bokeh(graph_plot(), sizing_mode="stretch_both", margin=0)

    async def feed(self) -> None:
        if self.workspace is None:
            return
        names = [workspace.name for workspace in await self.ask(ListWorkspaces())]
        name = self.workspace or next(iter(names), "")
        follower = Follower(self.gateway, workspace=name)
        shapes: dict[str, object] = {}
        tasks: dict[str, Task] = {}
        shown: set[str] = set()
        async for changes in follower:
            if "workspaces" in changes.topics:
                names = [workspace.name for workspace in await self.ask(ListWorkspaces())]
                if not name:
                    self.refresh()
                    return
            elif not (changes.reset or changes.tasks or changes.removed):
                continue
            began = time.thread_time()
            before = set() if changes.reset else shown
            reshaped = {t.id: (t.after, t.position, t.state in CLOSED) for t in changes.tasks}
            moved = any(shapes.get(key) != shape for key, shape in reshaped.items())
            shapes |= reshaped
            if relaid := bool(changes.reset or moved or changes.removed):
                tasks = {key: task for key, task in follower.tasks.items() if _has_card(task)}
                shown = _current(tasks, self.closed_hours)
            news = shown & reshaped.keys() | (shown - before if relaid else set())
            update = {
                "reset": changes.reset,
                "workspace": name,
                "workspaces": names,
                "hidden": len(tasks) - len(shown),
                "cards": [_card(follower.tasks[key]) for key in news],
                "removed": list(before - shown) if relaid else [],
                "places": _places(tasks, shown) if relaid else None,
            }
            spent = time.thread_time() - began
            await self.push("update", update)
            # A script that adds a thousand tasks must not keep the engine busy laying them out.
            await asyncio.sleep(_REST_PER_WORK * spent)
