"""An adviser is an ordinary task with `serves` set. It is discarded as soon as it has spoken."""

from collections.abc import Awaitable, Callable
from typing import Any

from msgspec import convert
from sqlmodel import col, select

from ..agents.service import Agents
from ..api.agent_choice import AgentChoice
from ..api.screening import Advice
from ..api.task import State, Task
from ..engine.engine import Engine
from ..engine.ledger import Change
from ..engine.service import Service
from ..errors import Refusal
from ..lifecycle.transitions import CLOSED, PAUSED, Trigger
from ..tasks.service import Tasks
from .answer import spoken
from .choice import bounded_like
from .tables import AdviceRow

_HAS_SPOKEN = PAUSED - {State.RATE_LIMITED} | {State.FINISHING}
_EVENTS_READ = 10_000


class Advisers(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.readers: dict[str, Callable[[AdviceRow, str], Awaitable[str]]] = {}
        """By role. Each acts on an adviser's words and returns a summary, or refuses."""
        self.listeners: list[Callable[[str], None]] = []
        """Told the subject's id once advice is given or has failed."""

    def open(self) -> None:
        self.ledger.rules.append(self._dismiss)
        self.ledger.watchers.append(self._task_changed)
        with self.engine.database.transaction() as session:
            waiting = session.exec(select(AdviceRow.task_id).where(AdviceRow.state == "working"))
            for task_id in waiting:
                if self.ledger[task_id].state in CLOSED:
                    self.engine.spawn(self._hear(task_id))

    def consult(
        self,
        change: Change,
        subject: Task,
        role: str,
        version: str,
        choice: AgentChoice,
        prompt: str,
        **fields: Any,
    ) -> None:
        self.call_off(change, subject.id, role)
        tasks = self.engine.service(Tasks)
        task = Task(
            id=tasks.new_id(),
            title=f"{role.capitalize()}: {subject.title}",
            workspace=subject.workspace,
            base=subject.base,
            priority=subject.priority,
            serves=subject.id,
            **bounded_like(subject, choice),
            **fields,
        )
        tasks.insert(change, task, prompt)
        change.ask(task.id, Trigger.START)
        change.session.add(
            AdviceRow(
                task_id=task.id, subject=subject.id, role=role, version=version, asked_at=change.now
            )
        )

    def call_off(self, change: Change, subject: str, role: str) -> None:
        for row in change.session.exec(_about(subject, role).where(AdviceRow.state == "working")):
            row.state, row.text = "failed", "It was called off, since the work had moved on."
            change.report(row.task_id, Trigger.DISCARD)

    def advice(self, subject: str, role: str, version: str) -> Advice | None:
        with self.engine.database.transaction() as session:
            row = session.exec(_about(subject, role).where(AdviceRow.version == version)).first()
        return convert(row.model_dump() | {"task": row.task_id}, Advice) if row else None

    def _dismiss(self, change: Change) -> None:
        for _, task in change.pairs():
            if task.serves and task.state in _HAS_SPOKEN:
                change.report(task.id, Trigger.DISCARD, error=task.error)

    def _task_changed(self, old: Task | None, new: Task | None) -> None:
        if new and new.serves and not (old and old.state is new.state):
            self.engine.changes.publish("advice")
            if new.state in CLOSED:
                self.engine.spawn(self._hear(new.id))

    async def _hear(self, task_id: str) -> None:
        with self.engine.database.transaction() as session:
            row = session.get(AdviceRow, task_id)
        if not row or row.state != "working":
            return
        transcript = self.engine.service(Agents).transcript(task_id)
        _, said = transcript.read(transcript.count - _EVENTS_READ, transcript.count, from_end=True)
        try:
            if error := self.ledger[task_id].error:
                raise Refusal(error)
            row.state, row.text = "given", await self.readers[row.role](row, spoken(said))
        except Refusal as refusal:
            row.state, row.text = "failed", str(refusal)
        with self.engine.database.transaction() as session:
            session.merge(row)
        self.engine.changes.publish("advice")
        for listener in self.listeners:
            listener(row.subject)


def _about(subject: str, role: str) -> Any:
    rows = select(AdviceRow).where(AdviceRow.subject == subject, AdviceRow.role == role)
    return rows.order_by(col(AdviceRow.asked_at).desc())
