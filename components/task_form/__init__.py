"""The form that adds a task, or edits one that has not started."""

from typing import Any, get_args

import param

from iwf.api.conversation import ListRuntimes
from iwf.api.instructions import ListInstructions
from iwf.api.saved_agents import ListAgents
from iwf.api.task import Condition, ListTasks, ShowTask, State, Task
from iwf.api.workspace import ListBranches, ListWorkspaces
from iwf.lifecycle.transitions import meets

from ..base import Screen, View

_MOST_PREDECESSORS = 200


def _predecessor(task: Task) -> dict[str, Any]:
    fields = {name: getattr(task, name) for name in ("id", "title", "state", "base")}
    return fields | {"meets": [on for on in get_args(Condition) if meets(task, on)]}


class TaskForm(View):
    workspace = param.String(default=None, allow_None=True, doc="Where the task goes.")
    task_id = param.String(default=None, allow_None=True, doc="The task that is open.")
    route = param.Dict(
        default=None,
        doc="`form=edit` edits the open task, and `form=quick` asks only for a prompt. "
        "`after=ID,ID` chooses predecessors, and `at=X,Y` the place on the board.",
    )

    screen = Screen("task", "New task", "dialog")
    feed_follows = ("workspace", "task_id", "route")
    _rename = {"route": None}

    async def feed(self) -> None:
        if not self.workspace:
            return await self.push("form", None)
        route = self.route or {}
        workspaces = {workspace.name: workspace for workspace in await self.ask(ListWorkspaces())}
        form = {
            "workspace": workspaces[self.workspace],
            "runtimes": await self.ask(ListRuntimes()),
            "agents": await self.ask(ListAgents()),
            "quick": route.get("form") == "quick",
        }
        return await self.push(
            "form", form if form["quick"] else form | await self._more(self.workspace, route)
        )

    async def _more(self, workspace: str, route: dict[str, str]) -> dict[str, Any]:
        edited = self.task_id if route.get("form") == "edit" else None
        after = route.get("after", "").split(",")
        tasks = await self.ask(ListTasks(workspace))
        # A step of a run or a turn of a spec is no task of the board's.
        others = [t for t in reversed(tasks) if t.state is not State.DISCARDED and t.step is None]
        others.sort(key=lambda task: task.id not in after)
        return {
            "branches": await self.ask(ListBranches(workspace)),
            "library": await self.ask(ListInstructions()),
            "task": await self.ask(ShowTask(edited)) if edited else None,
            "after": after,
            "at": route.get("at"),
            "others": [_predecessor(task) for task in others[:_MOST_PREDECESSORS]],
        }
