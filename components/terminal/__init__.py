"""The user's shell in a task's worktree or a workspace."""

import param

from ..base import Screen, View


class Terminal(View):
    """`Terminal(task_id="k3f9qd")` or `Terminal(workspace="shop")`."""

    task_id = param.String(default=None, allow_None=True, doc="Work in this task's worktree.")
    workspace = param.String(default=None, allow_None=True, doc="Without a task, work here.")

    screen = Screen("terminal", "Terminal", "task", "M4 5h16v14H4zM8 10l3 2-3 2M13 15h3", 30)
    also_without_task = True
