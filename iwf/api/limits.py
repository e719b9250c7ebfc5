"""Limits on tasks, their defaults, and the daily budget."""

from typing import Annotated, Literal

from msgspec import Struct

from .agent_choice import Amount, Inherit, Limits
from .operation import Operation, about, operation
from .task import Task, TaskId
from .workspace import Workspace, WorkspaceName


@operation("task.limit", "PATCH /tasks/{id}/limits")
class LimitTask(Limits, Operation[Task]):
    """Change a task's limits, also while it works. Zero lifts one."""

    id: TaskId
    inherit: Inherit = []


@operation("workspace.limit", "PATCH /workspace-limits")
class LimitWorkspace(Limits, Operation[Workspace]):
    """Change the limits of tasks that set none, and the sandbox switch. Zero lifts a limit."""

    workspace: WorkspaceName


@operation("limits.inherited", "GET /limits/inherited", command=False)
class ShowInheritedLimits(Operation[Limits]):
    """Show the limits, and the sandbox switch, of a task that sets none itself."""

    workspace: WorkspaceName
    agent: Annotated[str | None, about("The task's saved agent.")] = None


class Enforcement(Struct):
    daily_budget: Annotated[float | None, about("US dollars a day, for all tasks.")]
    spent_today: Annotated[float, about("Of the costs that are known, in US dollars.")]
    enforced_by: Annotated[Literal["cgroups", "watcher"], about("What limits CPU and memory.")]
    sandbox_problem: Annotated[str | None, about("Why no sandbox can start here.")]


@operation("limits.show", "GET /limits")
class ShowLimits(Operation[Enforcement]):
    """Show the daily budget, what was spent today, and how limits are enforced here."""


@operation("limits.set", "PATCH /limits")
class SetDailyBudget(Operation[Enforcement]):
    """Set the daily budget."""

    daily_budget: Annotated[Amount | None, about("US dollars a day; zero lifts it.")] = None
