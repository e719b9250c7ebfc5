"""Naming an agent in one word, as rivals, judges and reviewers are named."""

from typing import Any

from msgspec.structs import asdict

from ..api.agent_choice import AgentChoice, Limits, given_in
from ..api.task import Task
from ..api.workspace import Workspace
from ..engine.engine import Engine
from ..roster.service import Roster


def choice_named(engine: Engine, name: str, workspace: Workspace) -> AgentChoice:
    """From a saved agent's name, RUNTIME, RUNTIME:MODEL or command:LINE. Empty is the default."""
    roster = engine.service(Roster)
    first, _, detail = (part.strip() or None for part in name.partition(":"))
    if first in roster.by_name:
        choice = AgentChoice(agent=first, model=detail)
    elif first == "command":
        choice = AgentChoice(runtime=first, command=detail)
    else:
        choice = AgentChoice(runtime=first, model=detail)
    return roster.resolve(choice, workspace)


def bounded_like(task: Task, choice: AgentChoice) -> dict[str, Any]:
    """The fields of an agent that works for `task`, and so keeps to its limits and its sandbox."""
    return asdict(choice) | given_in(task, Limits) | {"sandbox": choice.sandbox or task.sandbox}
