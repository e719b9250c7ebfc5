"""Cost, time and outcomes of the tasks that started in a period."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation


class Figures(Struct):
    name: Annotated[str, about("A date, an agent and its model, or 'all'.")]
    tasks: int
    merged: Annotated[int, about("Workflow steps that are done count too.")]
    discarded: int
    stalled: Annotated[int, about("Failed, interrupted, rate limited or in conflict.")]
    open: int
    cost_usd: Annotated[float | None, about("Null if no task's cost is known.")]
    unpriced: Annotated[int, about("Tasks whose cost is unknown, and so left out.")]
    merge_seconds: Annotated[float | None, about("The median from start to merge.")]
    waited_seconds: Annotated[float, about("Spent waiting for a person, in all.")]


class Overview(Struct):
    total: Figures
    days: Annotated[list[Figures], about("By the server's date on which a task started.")]
    agents: Annotated[list[Figures], about("By runtime and model, the most used first.")]


@operation("overview.show", "GET /overview")
class ShowOverview(Operation[Overview]):
    """Show cost, time to merge, time spent waiting for a person, and outcomes."""

    days: Annotated[int, about("Today and the days before it.", ge=1, le=3660)] = 30
    workspace: Annotated[str | None, about("Only this workspace's.", reads="workspace")] = None
