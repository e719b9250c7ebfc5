"""The form that adds a task, or edits one that has not started."""

import param

from iwf.api.conversation import ListRuntimes
from iwf.api.task import ListTasks, ShowTask, State
from iwf.api.workspace import ListBranches, ListWorkspaces

from ..base import Screen, View

_MOST_PREDECESSORS = 200


class TaskForm(View):
    workspace = param.String(default=None, allow_None=True, doc="Where the task goes.")
    task_id = param.String(default=None, allow_None=True, doc="The task that is open.")
    route = param.Dict(default=None, doc="With `form=edit`, edits the open task.")

    screen = Screen("task", "New task", "dialog")
    feed_follows = ("workspace", "task_id", "route")
    _rename = {"route": None}

    async def feed(self) -> None:
        if not self.workspace:
            return await self.push("form", None)
        edited = self.task_id if (self.route or {}).get("form") == "edit" else None
        tasks = await self.ask(ListTasks(self.workspace))
        workspaces = {workspace.name: workspace for workspace in await self.ask(ListWorkspaces())}
        form = {
            "workspace": workspaces[self.workspace],
            "runtimes": await self.ask(ListRuntimes()),
            "branches": await self.ask(ListBranches(self.workspace)),
            "task": await self.ask(ShowTask(edited)) if edited else None,
            "others": [
                {"id": task.id, "title": task.title, "state": task.state, "base": task.base}
                for task in reversed(tasks)
                if task.state is not State.DISCARDED
            ][:_MOST_PREDECESSORS],
        }
        return await self.push("form", form)
