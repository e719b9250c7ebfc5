"""The only way to change a task: one transaction for its state, its effects and related rows."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec.structs import replace
from sqlmodel import Session, col, delete, select, update

from ..api.system import Config
from ..api.task import State, Task
from ..errors import Refusal
from ..lifecycle.plan import Plan, Revision
from ..lifecycle.transitions import Effect
from ..store.database import Database, to_document
from ..store.tables import EffectRow, TaskRow
from .changes import ChangeStream


class Change(Revision):
    """A revision of the plan, and the session that it will be stored with."""

    def __init__(self, plan: Plan, session: Session) -> None:
        super().__init__(plan, time.time())
        self.session = session

    def add(self, task: Task) -> None:
        super().add(task)
        # At once, so that the caller can add rows that refer to it.
        row = TaskRow(id=task.id, workspace=task.workspace, created_at=self.now, document="")
        self.session.add(row)
        self.session.flush()


class Ledger:
    def __init__(self, database: Database, changes: ChangeStream) -> None:
        self._database = database
        self._changes = changes
        self.pending: dict[str, deque[tuple[int, Effect]]] = {}
        """Each task's unfinished effects, in order."""
        self.rules: list[Callable[[Change], None]] = []
        """Called before a change is stored. They may add to it, and do no other I/O."""
        self.stamps: list[Callable[[Change], None]] = []
        """Called last of all, to fill in fields that follow from a task's new state."""
        self.watchers: list[Callable[[Task | None, Task | None], None]] = []
        """Called with a task before and after, once the change is stored."""
        decode = msgspec.json.Decoder(Task).decode
        max_agents = database.setting(Config).max_agents
        with database.transaction() as session:
            documents = session.exec(select(TaskRow.document).order_by(col(TaskRow.created_at)))
            self.plan = Plan(map(decode, documents), max_agents)
            self._enqueue(list(session.exec(select(EffectRow).order_by(col(EffectRow.id)))))

    def __getitem__(self, task_id: str) -> Task:
        return self.plan[task_id]

    @contextmanager
    def change(self) -> Iterator[Change]:
        """Either all of it is stored and takes effect, or none. Never await inside."""
        with self._database.transaction() as session:
            change = Change(self.plan, session)
            yield change
            for rule in self.rules:
                rule(change)
            change.admit()
            for stamp in self.stamps:
                stamp(change)
            effects = self._write(change)
        self._enqueue(effects)
        self.plan.max_agents = change.max_agents
        before = {task_id: self.plan.tasks.get(task_id) for task_id in change.changed}
        for task_id, task in change.changed.items():
            self.plan.adopt(task_id, task)
        for task_id, task in change.changed.items():
            self._announce(task_id, before[task_id], task)

    def admit(self) -> None:
        """Start the queued tasks that something other than a change of tasks has let go."""
        with self.change():
            pass

    def touch(self, task_id: str, **fields: Any) -> None:
        """Change fields that are not worth a write, such as the agent's current action."""
        self.plan.tasks[task_id] = replace(self[task_id], **fields)
        self._changes.publish("task", task_id)

    def complete_effect(self, task_id: str) -> None:
        queue = self.pending[task_id]
        with self._database.transaction() as session:
            session.exec(delete(EffectRow).where(col(EffectRow.id) == queue[0][0]))
        queue.popleft()
        if not queue:
            del self.pending[task_id]
            self._changes.notify()

    async def settled(self, task_id: str) -> Task:
        """The task, once the effects asked of it are done."""
        await self._changes.until(lambda: task_id not in self.pending)
        return self.plan.show(task_id)

    async def outcome(self, task_id: str) -> Task:
        """The settled task, or a refusal if one of those effects failed."""
        task = await self.settled(task_id)
        if task.error:
            again = f"To try again: iwf task finish {task_id}" if task.state is State.FAILED else ""
            has = "has a" if task.state is State.CONFLICT else "is"
            raise Refusal(f"Task {task_id} {has} {task.state.words}. {task.error}", again)
        return task

    def _write(self, change: Change) -> list[EffectRow]:
        session = change.session
        for task_id, task in change.changed.items():
            this = col(TaskRow.id) == task_id
            if task:
                session.exec(update(TaskRow).where(this).values(document=to_document(task)))
            else:
                session.exec(delete(TaskRow).where(this))
        effects = [EffectRow(task_id=task_id, name=effect) for task_id, effect in change.effects]
        session.add_all(effects)
        return effects

    def _enqueue(self, effects: list[EffectRow]) -> None:
        for row in effects:
            self.pending.setdefault(row.task_id, deque()).append((row.id or 0, Effect(row.name)))

    def _announce(self, task_id: str, old: Task | None, new: Task | None) -> None:
        self._changes.publish("task", task_id)
        if old and new and (old.state, old.title) != (new.state, new.title):
            for successor in self.plan.graph.succ[task_id]:  # they say what they wait for
                self._changes.publish("task", successor)
        for watcher in self.watchers:
            watcher(old, new)
