"""Gathering the facts by which a task is placed."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ..agents.runtimes import find_program, runtime_named
from ..agents.starting import secret_names
from ..api.task import State, Task
from ..engine.engine import Engine
from ..engine.ledger import Change
from ..errors import Refusal
from ..lifecycle.plan import Place
from ..roster.service import Roster
from ..workspaces.service import Workspaces
from . import placement
from .mirrors import left_behind

_FRESH_SECONDS = 5


class Scheduling:
    def __init__(self, engine: Engine, machines: dict[str, placement.Machine]) -> None:
        self._engine, self._machines = engine, machines
        self._looked_up: dict[str, tuple[float, bool]] = {}

    def place(self, task: Task, busy: Counter[str | None], room: bool) -> Place:
        if not (self._machines or task.runner or task.runs_on):
            return Place()
        roster = self._engine.service(Roster)
        workspace = self._engine.service(Workspaces).by_name[task.workspace]
        needs_this_machine = task.profile or task.serves or Path(task.work_dir or "").is_absolute()
        holds = bool(needs_this_machine or workspace.copy) or self._look_up(
            f"{workspace.name}/{task.agent}",
            lambda: left_behind(Path(workspace.path)) or self._has_secrets(task),
        )
        if not task.branch and roster.wants_sandbox(task, workspace):
            task = replace(task, sandbox=True)
        here = placement.Here(room, self.has_runtime(task), holds)
        return placement.place(task, self._machines, busy, here)

    def keep_results_remote(self, change: Change) -> None:
        """A run's result is set up and checked before anybody has seen it.

        So if a runner wrote any of it, that happens on a runner too.
        """
        for _, task in change.pairs():
            gathers = task.run and not (task.step or task.branch or task.runs_on)
            if gathers and task.state is State.FINISHING and self._machines:
                steps = (other for other in change.plan.tasks.values() if other.run == task.run)
                used = [self._machines[s.runs_on] for s in steps if s.runs_on in self._machines]
                if used:
                    best = min(used, key=lambda m: (bool(m.absent), bool(placement.unfit(m, task))))
                    change.update(task.id, runs_on=best.name)

    def has_runtime(self, task: Task) -> bool:
        settings = self._engine.settings
        return self._look_up(
            task.runtime or "", lambda: find_program(runtime_named(task.runtime), settings)
        )

    def _has_secrets(self, task: Task) -> bool:
        roster = self._engine.service(Roster)
        like = Task(id="", title="", workspace=task.workspace, base=task.base, agent=task.agent)
        agent = roster.by_name.get(task.agent or "")
        return bool((agent and agent.env) or secret_names(roster.setup_of(like)))

    def _look_up(self, key: str, look: Callable[[], object]) -> bool:
        """Each queued task is placed at every change, which must not go to the disk each time."""
        if key not in self._looked_up or time.monotonic() > self._looked_up[key][0]:
            found = False
            with suppress(Refusal, OSError):
                found = bool(look())
            self._looked_up[key] = (time.monotonic() + _FRESH_SECONDS, found)
        return self._looked_up[key][1]
