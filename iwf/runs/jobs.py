"""What a change to one of its tasks means for a run."""

import re

from sqlmodel import col, update

from ..agents.mailbox import post
from ..api.task import State, Task
from ..errors import Refusal, invalid
from ..lifecycle.transitions import CLOSED, STALLED, Trigger
from ..store.tables import PromptRow
from ..workflows.definition import Step
from ..workflows.templates import parse_assertion
from .conductor import Conductor
from .output import final_output
from .placement import relocated
from .records import NEEDS_A_PERSON, Job
from .scope import Scope

MAX_RETRY_SECONDS = 30
_AGAIN = "The last try failed:\n\n{error}\n\nMend the cause, and complete the task."
DECISION = re.compile(
    r"\s*(?:(approved?|allow|yes|ok)|reject(?:ed)?|deny|no)(?:\s*[:,.]\s*(.*))?\s*",
    re.IGNORECASE | re.DOTALL,
)


class Jobs(Conductor):
    def observe(self, old: Task, task: Task) -> None:
        record = self.run.record
        if task.step is None:
            if task.id == record.result and task.state is not old.state:
                self._result_moved(old)
            return
        if task.cost_usd is not None:
            spent = task.cost_usd - (old.cost_usd or 0)
            record.cost_usd = round((record.cost_usd or 0) + spent, 8)
        job = self.run.steps[task.step].job(task.id)
        if job and job.outcome != "cancelled" and job.kind in ("work", "judge"):
            if job.paths and task.worktree and task.worktree != old.worktree:
                self._relocate(task.step, job, task.worktree)
            if task.state is not old.state:
                self._moved(self.run.graph.steps[task.step], job, old, task)
        if self.over_budget() and not record.stopped and task.cost_usd != old.cost_usd:
            self.stop("failed", self.over_budget())

    def over_budget(self) -> str | None:
        limit, spent = self.run.order.workflow.settings.max_cost_usd, self.run.record.cost_usd or 0
        if limit and spent > limit:
            return f"The run has cost ${spent:g}, which is over its maxCostUsd of ${limit:g}."
        return None

    def answer(self, task: Task, text: str) -> None:
        """Settle an approval, or the choice of an attempt."""
        assert task.step and task.question
        job = self.run.edit(task.step).job(task.id)
        assert job
        if job.kind == "pick":
            options = task.question.options
            said = text.strip().lower()
            chosen = next((o for o in options if said in (o.lower(), o.split()[-1])), None)
            if not chosen:
                raise invalid("That is none of the attempts.", f"Answer {' or '.join(options)}.")
            job.output = chosen
        elif decision := DECISION.fullmatch(text):
            job.output = (decision[2] or "").strip()
            job.error = None if decision[1] else f"It was rejected. {job.output}".strip()
            job.error = job.error or self._shortfall(self.run.graph.steps[task.step], job)
        else:
            raise invalid("This is an approval.", "Answer approve, reject, or 'approve: note'.")
        self.change.report(task.id, Trigger.PASSED_ON)
        self._close(task.step, job)

    def try_again(self, key: str, job: Job) -> None:
        """In the same worktree and conversation, with the failure quoted."""
        self.run.edit(key)
        job.retry_at = None
        task = self.change[job.task_id]
        # A task that is resumed after a failed check is given that check's output anyway.
        if task.state is State.FAILED and task.turns and task.cause != "check":
            self.change.report(task.id, Trigger.SEND)
            post(self.change.session, task.id, _AGAIN.format(error=(job.error or "")[-8000:]))
        elif not self.change.report(task.id, Trigger.RESUME):
            self.change.report(task.id, Trigger.START)

    def retry(self) -> bool:
        """Take up all that has failed or stalled. Returns whether there was any."""
        run, found = self.run, False
        for key, record in list(run.steps.items()):
            stalled = [
                job
                for job in record.jobs
                if self.change[job.task_id].state in (*STALLED, State.IDLE, State.TODO)
            ]
            if record.phase == "active" or self._blocks(key):
                for job in stalled:
                    self.try_again(key, job)
                found |= bool(stalled)
            if record.phase in ("failed", "cancelled") and self._blocks(key) and not stalled:
                self.revive(key)
                self.reset([key])
                found = True
        if run.record.stopped:
            self.reopen()
            self.reset([key for key, step in run.steps.items() if step.phase == "skipped"])
            return True
        result = run.record.result and self.change[run.record.result]
        if result and result.state in STALLED:
            verb = Trigger.RESUME if result.state is State.CONFLICT else Trigger.FINISH
            found |= self.change.report(result.id, verb)
        return found

    def _result_moved(self, old: Task) -> None:
        record = self.run.record
        if old.state is State.FAILED and record.error == old.error:
            record.state, record.error, record.ended_at = "running", None, None

    def _relocate(self, key: str, job: Job, worktree: str) -> None:
        session = self.change.session
        text = relocated(session.get_one(PromptRow, job.task_id).text, job.paths, worktree)
        session.exec(
            update(PromptRow).where(col(PromptRow.task_id) == job.task_id).values(text=text)
        )
        job.paths = [worktree]
        self.run.edit(key)

    def _moved(self, step: Step, job: Job, old: Task, task: Task) -> None:
        if job.outcome and (task.state in CLOSED or old.state is State.DISCARDED):
            return
        self.run.edit(step.id)
        if job.outcome:
            job.outcome = job.error = None
            self.revive(step.id)
            if job.kind == "work":
                self.change.update(task.id, check=step.check or None)
        if old.state is State.FAILED and task.state is State.QUEUED:
            job.tries, job.retry_at = job.tries + 1, None
        (self.run.asking.add if task.state in NEEDS_A_PERSON else self.run.asking.discard)(task.id)
        if task.state is State.AWAITING_REVIEW:
            self._finished(step, job, task)
        elif task.state is State.FAILED:
            self._failed(step, job, task.error or "Its agent failed.")
        elif task.state in CLOSED:
            job.error = f"Its task was {task.state}."
            self._close(step.id, job)

    def _finished(self, step: Step, job: Job, task: Task) -> None:
        if not job.salvaging:
            job.error = self._read_output(job) or self._shortfall(step, job)
            if job.error:
                self.change.report(task.id, Trigger.FELL_SHORT, error=job.error)
                self._failed(step, job, job.error)
                return
        job.head = task.head
        self.change.report(task.id, Trigger.PASSED_ON)
        self._close(step.id, job)

    def _failed(self, step: Step, job: Job, error: str) -> None:
        if job.salvaging:
            return self._close(step.id, job)
        job.error = error
        self._read_output(job)
        if job.tries <= step.retries:
            job.retry_at = self.change.now + min(2 ** (job.tries - 1), MAX_RETRY_SECONDS)
            return None
        goes_on = (step.continue_on_error or step.loop) and job.kind == "work"
        if goes_on and self.change.report(job.task_id, Trigger.FINISH, check=None):
            job.salvaging = True
            return None
        return self._close(step.id, job)

    def _read_output(self, job: Job) -> str | None:
        """Returns why it could not be read."""
        try:
            job.output = final_output(self._engine, self.change.session, self.change[job.task_id])
        except Refusal as refusal:
            return str(refusal)
        return None

    def _shortfall(self, step: Step, job: Job) -> str | None:
        if job.kind == "judge" or not step.assert_output.strip():
            return None
        try:
            if parse_assertion(step.assert_output).holds_for(job.output, Scope(self.run)):
                return None
        except Refusal as refusal:
            return str(refusal)
        return f"Its output does not meet assertOutput: {step.assert_output}"

    def _close(self, key: str, job: Job) -> None:
        job.outcome = "failed" if job.error else "done"
        job.salvaging, job.retry_at = False, None
        self.run.asking.discard(job.task_id)
        self.job_ended(key)
