"""Making a spec's tasks: its turns, its questions and its result."""

from typing import Any, Literal

from msgspec.structs import asdict

from ..api.events import Question
from ..api.task import State, Task
from ..engine.engine import Engine
from ..engine.ledger import Change
from ..lifecycle.transitions import Trigger
from ..roster.service import Roster
from ..tasks.service import Tasks
from . import briefing
from .records import BUILDER, Assignment, Charter, SpecRecord, SpecTurn
from .showing import cost_of
from .teams import Teams

ASKER = "spec"
"""The start of the ids of a spec's own questions."""
_OPTIONS = {"gate": ["Approve", "Reject"], "halt": ["Resume", "Cancel"]}


class Hiring:
    def __init__(self, engine: Engine, change: Change, spec: SpecRecord) -> None:
        self._engine, self._change, self._spec = engine, change, spec
        self._tasks, self._teams = engine.service(Tasks), engine.service(Teams)

    def turn(self, due: Assignment, charter: Charter) -> None:
        spec, now = self._spec, self._change.now
        team, choice = (
            self._teams.of(spec.workspace),
            self._teams.choice_for(spec.workspace, due.role),
        )
        usual = self._teams.workspace(spec.workspace).limits
        if choice.max_silence is None and not usual.max_silence:
            choice.max_silence = team.stall_minutes or None
        task = self._task(
            f"{spec.label} {due.role}",
            step=due.role,
            start_from=[spec.head] if spec.head else [],
            finish=True,
            priority=int(due.urgent),
            **asdict(choice),
        )
        task.max_cost = self.money_for(task)
        file = briefing.handoff_file(spec, charter, due.role, now)
        prompt = briefing.prompt(spec, charter, due, file, now, task.runtime)
        self._tasks.insert(self._change, task, prompt)
        self._change.report(task.id, Trigger.START)
        spec.turns.append(SpecTurn(task=task.id, role=due.role, started_at=now, file=file))

    def money_for(self, turn: Task) -> float | None:
        """Its own limit, or less if the spec's budget has less left."""
        name = self._spec.workspace
        own = self._teams.agent_for(name, turn.step or "").max_cost
        if not (budget := self._teams.of(name).spec_budget):
            return own
        left = round(budget - (cost_of(self._change, self._spec) or 0) + (turn.cost_usd or 0), 8)
        return min(left, own or self._teams.workspace(name).limits.max_cost or left)

    def question(self, kind: Literal["gate", "halt"], role: str, text: str) -> None:
        label = self._spec.label
        title = f"Deploy {label}" if kind == "gate" else f"{label} is halted"
        task = self._task(title, step=kind, state=State.WAITING)
        # So that whoever decides can read the whole spec's diff.
        task.head, task.start_commit = self._spec.head, self._spec.fork
        task.question = Question(f"{ASKER}:{task.id}", text, _OPTIONS[kind])
        self._tasks.insert(self._change, task, text)
        turn = SpecTurn(task=task.id, kind=kind, role=role, started_at=self._change.now)
        turn.question = text
        self._spec.turns.append(turn)

    def result(self, head: str) -> str:
        """A task that takes all the work to review. Its agent starts only if a person asks."""
        saved = self._teams.agent_for(name := self._spec.workspace, BUILDER)
        known = saved.name in self._engine.service(Roster).by_name
        choice = (
            asdict(self._teams.choice_for(name, BUILDER)) if known else {"runtime": saved.runtime}
        )
        task = self._task(self._spec.label, to_merge=[head], finish=True, check_retries=0, **choice)
        # Its set-up, checks and hooks run the roles' code.
        task.sandbox = task.sandbox or any(self._change[t.task].sandbox for t in self._spec.turns)
        self._tasks.insert(self._change, task, briefing.RESULT.format(spec=self._spec.label))
        self._change.report(task.id, Trigger.GATHERED)
        return task.id

    def _task(self, title: str, **fields: Any) -> Task:
        spec = self._spec
        return Task(
            id=self._tasks.new_id(),
            title=f"{title}: {spec.title}" if spec.title else title,
            workspace=spec.workspace,
            base=spec.base,
            spec=spec.key,
            **fields,
        )
