"""Making attempts, having them judged, and keeping one."""

import logging

import msgspec
from msgspec.structs import replace

from ..advisers.choice import bounded_like, choice_named
from ..advisers.service import Advisers
from ..advisers.tables import AdviceRow
from ..api import attempts as api
from ..api.agent_choice import AgentChoice
from ..api.task import AddTask, State, Task
from ..attachments.service import Attachments
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from ..git.diff import patch
from ..landing.hooks import LandingHooks
from ..lifecycle.transitions import CLOSED, STALLED, Trigger
from ..stacks.service import Stacks
from ..store.database import to_document
from ..store.tables import PromptRow
from ..tasks.service import Tasks
from ..workspaces.service import Workspaces
from .ranking import Verdict, judges_prompt, ranked, verdict_in
from .rivalry import keep, move_arrow, settle
from .tables import ContestRow

MOST_ATTEMPTS = 16
_ROLE = "judge"
_AT_AN_END = STALLED - {State.RATE_LIMITED} | {State.AWAITING_REVIEW, State.DISCARDED}
log = logging.getLogger(__name__)


class Attempts(Service):
    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self._advisers = self.engine.service(Advisers)
        self._advisers.readers[_ROLE] = self._read_verdict
        self._advisers.listeners.append(self._advance_soon)
        self.engine.service(Tasks).on_add += [self._multiply, self._follow_the_kept]
        self.engine.service(LandingHooks).before_merge.append(self._only_one_lands)
        self.ledger.rules.append(self._settle)
        self.ledger.watchers.append(self._task_changed)
        for task_id in {
            t.contest: t.id for t in self.ledger.plan.tasks.values() if t.rivals
        }.values():
            self._advance_soon(task_id)

    @handles(api.ShowAttempts)
    async def show(self, request: api.ShowAttempts) -> api.Contest:
        row = self._row(self.ledger[request.id])
        attempts = self._attempts(row)
        advice = self._advisers.advice(attempts[0].id, _ROLE, _version(attempts))
        verdict = Verdict("")
        if row.verdict and advice and advice.state == "given":
            verdict = msgspec.json.decode(row.verdict, type=Verdict)
        best_first = sorted(ranked(attempts), key=lambda task: task.id != row.kept)
        listed = [api.Attempt(task, verdict.reasons.get(task.id)) for task in best_first]
        return api.Contest(row.id, listed, row.kept, advice, verdict.best or None)

    @handles(api.KeepAttempt)
    async def keep_one(self, request: api.KeepAttempt) -> Task:
        task = self.ledger[request.id]
        row = self._row(task)
        if row.kept not in (None, task.id):
            raise Refusal(
                f"The attempt {row.kept} was kept already.",
                f"To have this one as well: iwf task restore {task.id}",
            )
        if task.state is State.DISCARDED:
            raise Refusal(f"The attempt {task.id} is discarded.", "Restore it first.")
        with self.ledger.change() as change:
            keep(change, task)
        for rival in task.rivals:
            await self.ledger.settled(rival)
        return self.ledger.plan.show(task.id)

    @handles(api.JudgeAttempts)
    async def judge(self, request: api.JudgeAttempts) -> api.Contest:
        row = self._row(self.ledger[request.id])
        if row.kept or len(_in_review(self._attempts(row))) < 2:
            raise Refusal("There are no two attempts in review to compare.", "Wait for them.")
        workspace = self._workspaces.by_name[row.workspace]
        named = None if request.agent else _judge_of(row)
        await self._consult(row, named or choice_named(self.engine, request.agent or "", workspace))
        return await self.show(api.ShowAttempts(request.id))

    def _multiply(self, change: Change, request: AddTask, first: Task) -> None:
        count = request.attempts * (1 + len(request.rival))
        if count == 1:
            if request.judge or request.keep_best:
                raise invalid("There is only one attempt.", "Add --rival AGENT or --attempts N.")
            return
        if count > MOST_ATTEMPTS:
            raise invalid(f"That makes {count} attempts.", f"Ask for at most {MOST_ATTEMPTS}.")
        if first.state is State.DRAFT:
            raise invalid("An agent cannot propose several attempts.", "Propose one task.")
        tasks, workspace = self.engine.service(Tasks), self._workspaces.by_name[first.workspace]
        rivals = [_rival(first, choice_named(self.engine, n, workspace)) for n in request.rival]
        others = [replace(t, id=tasks.new_id()) for t in ([first, *rivals] * request.attempts)[1:]]
        prompt = change.session.get_one(PromptRow, first.id).text
        for task in others:
            tasks.insert(change, task, prompt)
            if request.start and not task.after:
                change.ask(task.id, Trigger.START)
        ids = [task.id for task in (first, *others)]
        for key in ids:
            change.update(key, contest=first.id, rivals=[k for k in ids if k != key], finish=True)
        attachments = self.engine.service(Attachments)
        attached = [str(attachments.folder(first.id) / name) for name in first.attachments]
        judge = request.judge and to_document(choice_named(self.engine, request.judge, workspace))
        for task in others:
            with attachments.adding(task.id, attached) as names:
                change.update(task.id, attachments=names)
        change.session.add(
            ContestRow(
                id=first.id,
                workspace=first.workspace,
                attempts=" ".join(ids),
                judge=judge or None,
                keep_best=request.keep_best,
            )
        )

    def _follow_the_kept(self, change: Change, _: AddTask, task: Task) -> None:
        """Whoever names an attempt may not know that another was kept a moment ago."""
        for source in map(change.__getitem__, task.after):
            lost = source.contest and source.state is State.DISCARDED
            if lost and (kept := change.session.get_one(ContestRow, source.contest).kept):
                for task_id in (task.id, *change[task.id].rivals):
                    move_arrow(change, source.id, kept, task_id)
                    change.start_if_due(task_id)

    def _settle(self, change: Change) -> None:
        if settle(change):
            self.engine.service(Stacks).follow(change)  # it may have had its turn already

    async def _only_one_lands(self, task: Task) -> None:
        for rival in map(self.ledger.__getitem__, task.rivals):
            ahead = task.state is not State.MERGING or _place(rival) < _place(task)
            if rival.state is State.MERGED or (rival.state is State.MERGING and ahead):
                raise Refusal(
                    f"Task {rival.id}, another attempt at the same task, is {rival.state}.",
                    "Only one attempt lands.",
                )

    def _task_changed(self, old: Task | None, new: Task | None) -> None:
        if old and new and new.contest and (old.state, old.rivals) != (new.state, new.rivals):
            self.engine.changes.publish("advice")
            self._advance_soon(new.id)

    def _advance_soon(self, task_id: str) -> None:
        if self.ledger[task_id].contest:
            self.engine.spawn(self._advance(self.ledger[task_id]))

    async def _advance(self, task: Task) -> None:
        """Once all attempts have come to an end, call the judge, and then keep the best."""
        try:
            contest, row = await self.show(api.ShowAttempts(task.id)), self._row(task)
            attempts = [attempt.task for attempt in contest.attempts]
            if row.kept or all(attempt.state in CLOSED for attempt in attempts):
                with self.ledger.change() as change:
                    self._advisers.call_off(change, self._attempts(row)[0].id, _ROLE)
            elif all(a.state in _AT_AN_END for a in attempts) and (good := _in_review(attempts)):
                if (judge := _judge_of(row)) and len(good) > 1 and not contest.judge:
                    await self._consult(row, judge, unless_asked=True)
                elif row.keep_best and not (contest.judge and contest.judge.state == "working"):
                    best = next((a for a in good if a.id == contest.judges_pick), good[0])
                    with self.ledger.change() as change:
                        keep(change, change[best.id])
        except Refusal as refusal:
            log.warning("The attempts of task %s wait for a person: %s", task.id, refusal)

    async def _consult(
        self, row: ContestRow, judge: AgentChoice, unless_asked: bool = False
    ) -> None:
        attempts = self._attempts(row)
        first, version = attempts[0], _version(attempts)
        repository = self._workspaces.repository(first)
        diffs = {
            task.id: (task, await patch(repository, task.fork_commit or "", task.head or ""))
            for task in _in_review(attempts)
        }
        prompt = judges_prompt(self.engine.service(Tasks).prompt(first.id), diffs)
        asked = unless_asked and self._advisers.advice(first.id, _ROLE, version)
        if self.ledger[first.id].rivals and not asked:
            with self.ledger.change() as change:
                self._advisers.consult(change, first, _ROLE, version, judge, prompt)

    async def _read_verdict(self, advice: AdviceRow, words: str) -> str:
        row, verdict = self._row(self.ledger[advice.subject]), verdict_in(words)
        if not verdict or verdict.best not in row.attempts.split():
            raise Refusal("The judge's reply named none of the attempts.", "Read its log.")
        verdict.reasons = {key: text[:4000] for key, text in verdict.reasons.items()}
        with self.engine.database.transaction() as session:
            session.get_one(ContestRow, row.id).verdict = to_document(verdict)
        return verdict.summary[:4000]

    def _row(self, task: Task) -> ContestRow:
        if not task.contest:
            raise Refusal(
                f"Task {task.id} is not one of several attempts.",
                "Make some with: iwf task add PROMPT --rival AGENT",
            )
        with self.engine.database.transaction() as session:
            return session.get_one(ContestRow, task.contest)

    def _attempts(self, row: ContestRow) -> list[Task]:
        plan = self.ledger.plan
        return [plan.show(key) for key in row.attempts.split() if key in plan.tasks]


def _rival(first: Task, choice: AgentChoice) -> Task:
    permissions = {"permissions": first.permissions or choice.permissions}
    return replace(first, **(bounded_like(first, choice) | permissions))


def _place(task: Task) -> tuple[float, str]:
    return task.changed_at, task.id


def _in_review(attempts: list[Task]) -> list[Task]:
    return [task for task in attempts if task.state is State.AWAITING_REVIEW and task.files_changed]


def _judge_of(row: ContestRow) -> AgentChoice | None:
    return msgspec.json.decode(row.judge, type=AgentChoice) if row.judge else None


def _version(attempts: list[Task]) -> str:
    """A verdict holds until an attempt has had another turn."""
    return " ".join(str(task.turns) for task in attempts)
