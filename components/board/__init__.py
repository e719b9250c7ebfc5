"""A workspace's tasks as a graph."""

from typing import Any

import param
from panel.pane import Bokeh
from panel.viewable import Child

from iwf.api.operation import Gateway
from iwf.api.task import Task
from iwf.api.workspace import ListWorkspaces

from ..base import Screen, View, action
from ..following import Follower
from .layout import lay_out
from .plot import graph_plot

_CARD_FIELDS = ("id", "title", "state", "runtime", "cost_usd", "lines_added", "lines_removed")


def _card(task: Task) -> dict[str, Any]:
    note = (task.question and task.question.text) or task.error or task.activity or task.waits_for
    if not note and task.files_changed == 0:
        note = "No changes"
    return {name: getattr(task, name) for name in _CARD_FIELDS} | {
        "note": (note or "")[:120],
        "after": list(task.after),
    }


class Board(View):
    """`Board(workspace="shop")`. A click on a card sets `task_id`."""

    workspace = param.String(default="", allow_None=True, doc="Its name; empty for the first.")
    task_id = param.String(default=None, allow_None=True, doc="The selected task.")
    plot = Child()

    screen = Screen("board", "Board", "main", order=0)
    feed_follows = ("workspace",)

    def __init__(self, gateway: Gateway | None = None, **params: Any) -> None:
        plot = Bokeh(graph_plot(), sizing_mode="stretch_both", margin=0)
        super().__init__(gateway, plot=plot, **params)

    @action
    async def choose(self, task_id: str) -> None:
        self.task_id = task_id

    async def feed(self) -> None:
        if self.workspace is None:
            return
        name = self.workspace or next((w.name for w in await self.ask(ListWorkspaces())), "")
        follower = Follower(self.gateway, workspace=name)
        shapes: dict[str, object] = {}
        async for changes in follower:
            reshaped = {task.id: (task.after, task.position) for task in changes.tasks}
            moved = any(shapes.get(key) != shape for key, shape in reshaped.items())
            shapes |= reshaped
            relaid = changes.reset or moved or changes.removed
            update = {
                "reset": changes.reset,
                "cards": [*map(_card, changes.tasks)],
                "removed": changes.removed,
                "places": lay_out(follower.tasks.values()) if relaid else None,
            }
            await self.push("update", update)
