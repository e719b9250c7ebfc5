"""Merging a task unasked, if its workspace has a rule for that and nothing speaks against it."""

import logging

from sqlmodel import Session, col, select

from ..advisers.service import Advisers
from ..api.review import ListComments
from ..api.risk import Rules
from ..api.screening import ReadScreening, Screening
from ..api.task import State, Task
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal
from ..landing.hooks import LandingHooks
from ..landing.service import Landing
from ..lifecycle.transitions import Effect
from ..risk.assess import LEVELS
from ..risk.service import Risks
from ..runners.service import Runners
from .reviewer import UNPLACED, Reviewer
from .tables import CandidateRow

log = logging.getLogger(__name__)


class MergeRule(Service):
    def open(self) -> None:
        self._risks = self.engine.service(Risks)
        self._reviewer = self.engine.service(Reviewer)
        self.engine.service(LandingHooks).before_review.append(self._enter)
        self.engine.service(Advisers).listeners.append(self._try_soon)
        self.ledger.rules.append(self._keep_record)
        self.ledger.watchers.append(self._task_changed)
        with self.engine.database.transaction() as session:
            untried = select(CandidateRow.task_id).where(col(CandidateRow.head).is_not(None))
            for task_id in session.exec(untried):
                self._try_soon(task_id)

    @handles(ReadScreening)
    async def read(self, request: ReadScreening) -> Screening:
        task = self.ledger[request.id]
        rules = self._risks.rules(task.workspace)
        applies = _worded(rules) and task.state is State.AWAITING_REVIEW
        held = await self._objection(task, rules) if applies else None
        return Screening(self._reviewer.advice(task), _worded(rules), held)

    async def _enter(self, task: Task) -> None:
        if not task.step and _worded(self._risks.rules(task.workspace)):
            with self.engine.database.transaction() as session:
                _row(session, task.id).head = task.head

    def _keep_record(self, change: Change) -> None:
        for task_id, effect in change.effects:
            if effect is Effect.UPDATE:
                _row(change.session, task_id).resolved = True
        for task_id in self.ledger.plan.by_state[State.AWAITING_REVIEW] & change.changed.keys():
            task = change.changed[task_id]
            left = task and task.state is not State.AWAITING_REVIEW
            if left and (row := change.session.get(CandidateRow, task_id)):
                row.head = None

    def _task_changed(self, old: Task | None, new: Task | None) -> None:
        if old and new and (old.state, old.rivals) != (new.state, new.rivals):
            for task_id in (new.id, *self.ledger.plan.graph.succ[new.id]):
                self._try_soon(task_id)

    def _try_soon(self, task_id: str) -> None:
        if self.ledger[task_id].state is State.AWAITING_REVIEW:
            self.engine.spawn(self._try(self.ledger[task_id]))

    async def _try(self, task: Task) -> None:
        rules = self._risks.rules(task.workspace)
        try:
            if (rule := _worded(rules)) and task.head and not await self._objection(task, rules):
                await self.engine.service(Landing).merge_by_rule(task.id, task.head, rule)
        except Refusal as refusal:
            log.info("The rule does not merge task %s: %s", task.id, refusal)

    async def _objection(self, task: Task, rules: Rules) -> str | None:
        with self.engine.database.transaction() as session:
            row = session.get(CandidateRow, task.id)
        if not (row and task.head and row.head == task.head):
            return "The rule looks at a task once, when it is finished."
        if not (task.checks and all(check.passed for check in task.checks)):
            return "No check has passed on it."
        level = (await self._risks.risk_at(task, task.head)).level
        if not level or rules.auto_merge not in LEVELS[LEVELS.index(level) :]:
            return f"Its risk is {level}." if level else "It has no changes."
        if runners := self.engine.service(Runners).scheduling.untrusted(task):
            return f"It has work of the runner {runners[0]}, which is not trusted."
        if row.resolved:
            return "Its agent resolved a conflict, which a person should see."
        if task.rivals:
            return "It is one of several attempts."
        landed = (State.MERGING, State.MERGED)
        if any(self.ledger[below].state not in landed for below in task.stacked_on):
            return "It is stacked on work that has not landed."
        return await self._reviewers_objection(task, rules)

    async def _reviewers_objection(self, task: Task, rules: Rules) -> str | None:
        advice = self._reviewer.advice(task)
        if (advice or rules.reviewer) and not (advice and advice.state == "given"):
            return "The reviewer has not given its opinion."
        if await self.engine.call(ListComments(task.id)) or (advice and UNPLACED in advice.text):
            return "It has open comments."
        return None


def _row(session: Session, task_id: str) -> CandidateRow:
    row = session.get(CandidateRow, task_id) or CandidateRow(task_id=task_id)
    session.add(row)
    return row


def _worded(rules: Rules) -> str | None:
    most = {"LOW": "LOW", "MEDIUM": "at most MEDIUM"}.get(rules.auto_merge)
    return most and f"checks pass and risk is {most}"
