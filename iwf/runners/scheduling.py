"""Gathering the facts by which a task is placed."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ..agents.runtimes import find_program, runtime_named
from ..api.task import State, Task
from ..api.workspace import Workspace
from ..engine.engine import Engine
from ..engine.ledger import Change
from ..errors import Refusal
from ..lifecycle.plan import Place
from ..lifecycle.transitions import Trigger
from ..project.service import Projects
from ..roster.service import Roster
from ..teams.records import DEPLOYER
from ..workspaces.service import Workspaces
from . import placement
from .choice import LOCAL
from .mirrors import left_behind
from .provenance import Provenance

_FRESH_SECONDS = 5


class Scheduling:
    def __init__(self, engine: Engine, machines: dict[str, placement.Machine]) -> None:
        self._engine, self._machines = engine, machines
        self._provenance = Provenance(engine.ledger)
        self._looked_up: dict[str, tuple[float, bool]] = {}

    def untrusted(self, task: Task) -> tuple[str, ...]:
        """The runners whose work is in the task, and may not run here before a review."""
        trusted = (name for name, machine in self._machines.items() if machine.trusted)
        names = self._provenance.of(task)
        return tuple(sorted(names.difference(trusted))) if names else ()

    def place(self, task: Task, busy: Counter[str | None], room: bool) -> Place:
        untrusted = self.untrusted(task)
        if not (self._machines or task.runner or task.runs_on or untrusted):
            return Place()
        workspace = self._engine.service(Workspaces).by_name[task.workspace]
        # The runner that it follows has had the copied files already.
        prefers = bool(task.serves or workspace.copy) and not untrusted
        holds = prefers or self._needs_server(task, workspace) or self._has_credentials(task)
        if not task.branch and self._engine.service(Roster).wants_sandbox(task, workspace):
            task = replace(task, sandbox=True)
        here = placement.Here(room, self.has_runtime(task), holds, untrusted)
        return placement.place(task, self._machines, busy, here)

    def keep_results_remote(self, change: Change) -> None:
        """The result of a run or a spec is set up and checked before anybody has seen it."""
        for _, task in change.pairs():
            gathers = (task.run or task.spec) and not (task.step or task.branch or task.runs_on)
            due = gathers and task.state is State.FINISHING and task.runner != LOCAL
            if due and (names := self.untrusted(task)):
                change.update(task.id, runs_on=placement.best_for(task, names, self._machines))

    def stop_restacks(self, change: Change) -> None:
        """A task that began on the server has a runner's work merged in, and would check it."""
        for old, task in change.pairs():
            here = task.branch and not task.runs_on and task.runner != LOCAL
            if not (old and here and task.state is State.FINISHING):
                continue
            if new := [name for name in self.untrusted(task) if name not in old.work_from]:
                error = (
                    f"It now builds on unreviewed work from the runner {new[0]}, which its checks "
                    "would run on the server. Read that work, then finish this task again."
                )
                change.report(task.id, Trigger.FAILED, error=error)

    def has_runtime(self, task: Task) -> bool:
        settings = self._engine.settings
        return self._look_up(
            task.runtime or "", lambda: find_program(runtime_named(task.runtime), settings)
        )

    def _needs_server(self, task: Task, workspace: Workspace) -> bool:
        deploys = task.spec and task.step == DEPLOYER
        if deploys or task.profile or Path(task.work_dir or "").is_absolute():
            return True
        with suppress(Refusal):  # its saved agent is gone, which its start will say
            if self._engine.service(Roster).own_setup(task).env:
                return True
        return self._look_up(workspace.path, lambda: left_behind(Path(workspace.path)))

    def _has_credentials(self, task: Task) -> bool:
        projects, name = self._engine.service(Projects), task.workspace
        return not task.serves and self._look_up(
            f"credentials of {name}", lambda: projects.agreed_config(name).variables
        )

    def _look_up(self, key: str, look: Callable[[], object]) -> bool:
        """Each queued task is placed at every change, which must not go to the disk each time."""
        if key not in self._looked_up or time.monotonic() > self._looked_up[key][0]:
            found = False
            with suppress(Refusal, OSError):
                found = bool(look())
            self._looked_up[key] = (time.monotonic() + _FRESH_SECONDS, found)
        return self._looked_up[key][1]
