"""Moving a task to another agent."""

from typing import Annotated

from .agent_choice import AgentChoice
from .operation import Operation, about, operation
from .task import Task, TaskId


@operation("task.handover", "POST /tasks/{id}/handover", progress="Handing over")
class HandOver(AgentChoice, Operation[Task]):
    """Continue a task with another agent, runtime or model, in the same worktree."""

    id: TaskId
    note: Annotated[str | None, about("A message for the new agent.", reads="stdin")] = None
