"""The limit on what one task spends, and the daily budget for all of them."""

import time
from collections import Counter
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING

from msgspec import Struct
from sqlmodel import select

from ..agents.alarms import Alarms
from ..agents.prices import cost_of
from ..agents.runtimes import runtime_named
from ..api.events import Notice
from ..api.task import State, Task
from ..engine.ledger import Change
from ..errors import Refusal
from ..lifecycle.transitions import IN_TURN
from .effective import reached
from .tables import SpendingRow

if TYPE_CHECKING:
    from .service import Guardrails

_UNPRICED = "This model has no known price, so no money limit can stop it. A time limit can."


class DailyBudget(Struct):
    usd: float | None = None


def dollars(usd: float) -> str:
    return f"${usd:.2f}" if round(usd, 2) == usd or usd >= 1 else f"${usd:.4f}".rstrip("0")


class Money:
    def __init__(self, guardrails: "Guardrails") -> None:
        self._guardrails = guardrails
        self._engine, self._ledger = guardrails.engine, guardrails.ledger
        self.budget = self._engine.database.setting(DailyBudget).usd
        with self._engine.database.transaction() as session:
            self._spent = {row.day: row.usd for row in session.exec(select(SpendingRow))}
            """For every day, since a flight or a corrected clock can bring one back."""
        self._warned: set[str] = set()
        self._alarms = Alarms(self._check)
        self._midnight = Alarms(lambda _: self._reconsider())
        self._ledger.stamps.append(self._record)
        self._ledger.watchers.insert(0, self._count)
        self._ledger.plan.gates.append(self._hold)
        guardrails.agents.checks.append(self._refuse_if_spent)
        self._await_midnight()

    def close(self) -> None:
        self._alarms.close()
        self._midnight.close()

    @property
    def spent_today(self) -> float:
        return self._spent.get(_today(), 0.0)

    def set_budget(self, usd: float | None) -> None:
        self._engine.database.save_setting(DailyBudget(usd))
        self.budget = usd
        self._reconsider()

    def attend(self, task: Task) -> None:
        # By an alarm, since a change must not begin while the last is being announced.
        live = task.id in self._guardrails.agents.launches
        if live and (self.budget or self._guardrails.of(task).max_cost):
            self._alarms.set(task.id, 0)

    def _check(self, task_id: str) -> None:
        if not (task := self._ledger.plan.tasks.get(task_id)):
            return
        limit = self._guardrails.of(task).max_cost
        if task.cost_estimated and task.cost_usd is None and task_id not in self._warned:
            self._warned.add(task_id)
            self._guardrails.agents.note(task_id, Notice(_UNPRICED))
        if task.state in IN_TURN and limit and (task.cost_usd or 0) + self._unbilled(task) >= limit:
            what = f"money limit of {dollars(limit)}"
            self._guardrails.trip(task_id, reached(what, "max-cost", task_id))
        self._check_budget()

    def _check_budget(self) -> None:
        if not self.budget:
            return
        running = [self._ledger[key] for key in self._ledger.plan.by_state[State.RUNNING]]
        if self.spent_today + sum(map(self._unbilled, running)) >= self.budget:
            for task in filter(_spends, running):
                self._guardrails.trip(
                    task.id,
                    f"Stopped at the daily budget of {dollars(self.budget)}. The work is kept. "
                    "Resume it to go on after midnight, or raise the budget in Settings or with: "
                    "iwf limits set --daily-budget N",
                )

    def _unbilled(self, task: Task) -> float:
        """An estimate of the calls that its CLI will report only when the turn ends."""
        launch = self._guardrails.agents.launches.get(task.id)
        calls = launch.turn.unbilled if launch and launch.begun else ()
        return sum(cost_of(usage, task.model) or 0 for usage in calls)

    def _refuse_if_spent(self, task: Task) -> None:
        limit = self._guardrails.of(task).max_cost
        if limit and (task.cost_usd or 0) >= limit:
            raise Refusal(
                f"Task {task.id} has spent {dollars(task.cost_usd or 0)}, "
                f"and its money limit is {dollars(limit)}.",
                f"Raise the limit on its page, or with: iwf task limit {task.id} --max-cost N",
            )

    def _hold(self, task: Task, _: Counter[str | None]) -> str | None:
        if self.budget and self.spent_today >= self.budget and _spends(task):
            return f"Waits for midnight: the daily budget of {dollars(self.budget)} is spent."
        return None

    def _record(self, change: Change) -> None:
        tasks = change.plan.tasks
        if more := sum(_increase(tasks.get(key), task) for key, task in change.changed.items()):
            change.session.merge(SpendingRow(day=_today(), usd=self.spent_today + more))

    def _count(self, old: Task | None, new: Task | None) -> None:
        if new and (more := _increase(old, new)):
            self._spent[_today()] = self.spent_today + more
            self._engine.changes.publish("limits")
            if self.budget:
                self._alarms.set(new.id, 0)

    def _reconsider(self) -> None:
        self._ledger.admit()
        self._check_budget()
        self._engine.changes.publish("limits")
        self._await_midnight()

    def _await_midnight(self) -> None:
        midnight = datetime.combine(date.today() + timedelta(days=1), datetime.min.time())
        self._midnight.set("the budget", midnight.timestamp() if self.budget else None)


def _today() -> str:
    return time.strftime("%Y-%m-%d")


def _spends(task: Task) -> bool:
    return bool(runtime_named(task.runtime).can & {"cost", "tokens", "model"})


def _increase(old: Task | None, new: Task | None) -> float:
    """Only what an agent spends: another task's cost may be a sum of these."""
    if not (old and new and old.runtime and _spends(old)):
        return 0
    return max((new.cost_usd or 0) - (old.cost_usd or 0), 0)
