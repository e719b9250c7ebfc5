"""Which limits hold for a task."""

from ..api.agent_choice import Limits, given_in
from ..api.workspace import Workspace


def limits_of(task: Limits, workspace: Workspace) -> Limits:
    return Limits(**given_in(workspace.limits, Limits) | given_in(task, Limits))


def reached(limit: str, option: str, task_id: str) -> str:
    """What a task that was stopped says."""
    return (
        f"Stopped at its {limit}. The work is kept. To go on, resume it, or first raise the "
        f"limit on its page or with: iwf task limit {task_id} --{option} N"
    )
