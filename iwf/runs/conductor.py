"""What happens next in a run, as its steps end. It acts within one change of the ledger."""

from collections import deque
from collections.abc import Iterable
from typing import Literal

import networkx as nx

from ..api.run import ENDED
from ..api.task import State
from ..attempts.ranking import ranked, verdict_in
from ..engine.engine import Engine
from ..engine.ledger import Change
from ..errors import Refusal
from ..lifecycle.transitions import CLOSED, Trigger
from ..notifications.service import Notifications
from ..workflows.definition import Step
from ..workflows.templates import parse_condition
from .hiring import Hiring
from .news import notice_of_end
from .records import NEEDS_A_PERSON, Job, LiveRun, Phase, StepRecord
from .scope import Scope

_GATHERED = (State.AWAITING_REVIEW, State.MERGING, *CLOSED)


class Conductor:
    def __init__(self, engine: Engine, change: Change, run: LiveRun) -> None:
        self._engine = engine
        self.change = change
        self.run = run
        self._hiring = Hiring(engine, change, run)
        self._due: deque[str] = deque()

    def carry_on(self, steps: Iterable[str] = ()) -> None:
        """Start whatever is due, looking also at `steps`, and bring the run's state up to date."""
        self._due += steps
        while self._due:
            self._start(self._due.popleft())
        self._conclude()

    def job_ended(self, key: str) -> None:
        step, record = self.run.graph.steps[key], self.run.edit(key)
        if any(job.outcome is None for job in record.jobs):
            return
        jobs = record.jobs
        if step.best_of > 1 and step.type == "agent" and not (jobs := self._best(step, record)):
            return
        failed = [job for job in jobs if job.outcome != "done"]
        record.output = "\n\n".join(job.output for job in jobs if job.output)
        heads = [head for job in jobs for head in ([job.head] if job.head else record.starts)]
        record.heads = list(dict.fromkeys(heads)) or record.starts
        errors = [f"{job.label}: {job.error}" if job.label else job.error for job in failed[:5]]
        self._end_or_loop(step, "\n".join(filter(None, errors)) or None)

    def revive(self, key: str) -> None:
        """A step's task works again, so the steps that were skipped for it get another chance."""
        run = self.run
        self.reopen()
        if run.steps[key].ended:
            self._set(key, "active").ended_at = None
            later = nx.descendants(run.graph.arrows, key)
            self.reset(other for other in later if run.steps[other].phase == "skipped")

    def reopen(self) -> None:
        record = self.run.record
        record.state, record.stopped, record.error, record.ended_at = "running", None, None, None
        if record.result:
            result = self.change[record.result]
            if result.head and result.state is not State.DISCARDED:
                record.amendments.append(result.head)
            self.change.report(result.id, Trigger.DISCARD)
            self.run.asking.discard(result.id)
            record.result = None

    def reset(self, keys: Iterable[str]) -> None:
        """Have steps done afresh. Their outputs stay until then, for a loop's prompts to quote."""
        for key in keys:
            old = self.run.edit(key)
            self._dismiss(old.jobs)
            self.run.steps[key] = StepRecord(
                output=old.output, earlier=old.earlier + old.jobs, started_at=old.started_at
            )
            self.run.unended.add(key)
            self._due.append(key)

    def stop(self, how: Literal["cancelled", "failed"], why: str | None = None) -> None:
        run = self.run
        run.record.stopped, run.record.error = how, why
        for key in list(run.unended):
            active = run.steps[key].phase == "active"
            self._dismiss(run.steps[key].jobs)
            self._end(key, "cancelled" if active else "skipped", why or "The run was cancelled.")
        if run.record.result:
            self.change.report(run.record.result, Trigger.DISCARD)
            run.record.result = None

    def gather(self) -> None:
        if heads := self.run.heads():
            self.run.record.result = self._hiring.result(heads)

    def _start(self, key: str) -> None:
        run, step = self.run, self.run.graph.steps[key]
        # Steps tend to end in order, so the last is the quickest to show that a join must wait.
        waits = (source in run.unended for source in reversed(run.graph.waits_for[key]))
        if run.steps[key].phase != "todo" or any(waits):
            return None
        if blocker := next((source for source in step.depends_on if self._blocks(source)), None):
            why = "was skipped" if run.steps[blocker].phase == "skipped" else "did not succeed"
            return self._end(key, "skipped", f"“{run.graph.steps[blocker].name}” {why}.")
        record = self._set(key, "active")
        heads = [*record.carried, *(head for s in step.depends_on for head in run.steps[s].heads)]
        record.starts = list(dict.fromkeys(heads)) or [run.record.place.commit]
        try:
            if step.when.strip() and not self._holds(key, step.when):
                return self._end(key, "skipped", f"Its condition is false: {step.when}")
            record.started_at = record.started_at or self.change.now
            self._take_on(record, self._hiring.for_step(step))
        except Refusal as refusal:
            record.heads, record.output = record.starts, ""
            return self._end(key, "failed", str(refusal))
        if not record.jobs:
            self.job_ended(key)
        return None

    def _blocks(self, key: str) -> bool:
        phase = self.run.steps[key].phase
        return phase != "done" and not (
            phase == "failed" and self.run.graph.steps[key].continue_on_error
        )

    def _holds(self, key: str, condition: str) -> bool:
        scope = Scope(self.run)
        holds = parse_condition(condition).holds(scope)
        self.run.edit(key).warnings += scope.warnings
        return holds

    def _take_on(self, record: StepRecord, jobs: list[Job]) -> None:
        record.jobs += jobs
        self.run.asking.update(job.task_id for job in jobs if job.kind in ("approval", "pick"))

    def _best(self, step: Step, record: StepRecord) -> list[Job]:
        """The attempt to keep, or all if all failed. Empty while somebody is asked to choose."""
        attempts = [job for job in record.jobs if job.kind == "work"]
        candidates = [job for job in attempts if job.outcome == "done"]
        if not candidates:
            return attempts[:1] if step.continue_on_error or step.loop else attempts
        last = record.jobs[-1]
        verdict = verdict_in(last.output) if last.kind == "judge" else None
        named = last.output if last.kind == "pick" else verdict and f"Attempt {verdict.best}"
        kept = next((j for j in candidates if j.task_id == record.kept or j.label == named), None)
        if not kept and len(candidates) > 1:
            if step.judge and last.kind == "work":
                try:
                    self._take_on(record, [self._hiring.judge(step, candidates)])
                    return []
                except Refusal as refusal:
                    record.warnings.append(f"Its judge could not start. {refusal}")
            if step.judge or step.pick == "ask":
                text = f"Which attempt at “{step.name}” should the run go on with?"
                labels = [job.label for job in candidates]
                self._take_on(record, [self._hiring.question(step, text, labels)])
                return []
        by_task = {job.task_id: job for job in candidates}
        best = ranked(map(self.change.__getitem__, by_task), cheapest=step.pick == "cheapest")[0]
        kept = kept or by_task[best.id]
        record.kept = kept.task_id
        self._dismiss(record.jobs)
        return [kept]

    def _end_or_loop(self, step: Step, error: str | None) -> None:
        record, loop = self.run.steps[step.id], step.loop
        try:
            if loop and not error and loop.until.strip():
                record.phase = "done"  # as its own condition sees it
                if not self._holds(step.id, loop.until):
                    error = f"This is still false: {loop.until}"
        except Refusal as refusal:
            return self._end(step.id, "failed", str(refusal))
        if loop and error and record.round < loop.max:
            # What went wrong is what the next round needs to hear.
            record.output = record.output or error
            self.reset(sorted(self.run.graph.loops[step.id]))
            self.run.steps[step.id].round = record.round + 1
            self.run.steps[loop.to].carried = record.heads
            return None
        if loop and error:
            error = f"The loop gave up after round {record.round}. {error}"
        return self._end(step.id, "failed" if error else "done", error)

    def _set(self, key: str, phase: Phase, error: str | None = None) -> StepRecord:
        record = self.run.edit(key)
        record.phase, record.error = phase, error
        (self.run.unended.discard if record.ended else self.run.unended.add)(key)
        return record

    def _end(self, key: str, phase: Phase, error: str | None) -> None:
        record = self._set(key, phase, error)
        record.ended_at = self.change.now
        if phase == "skipped":
            record.output = ""
        self._due += self.run.graph.order.succ[key]

    def _dismiss(self, jobs: list[Job]) -> None:
        """A discarded task keeps its files in a snapshot."""
        for job in jobs:
            job.outcome, job.retry_at = job.outcome or "cancelled", None
            self.run.asking.discard(job.task_id)
            is_question = job.kind in ("approval", "pick")
            self.change.report(job.task_id, Trigger.PASSED_ON if is_question else Trigger.DISCARD)

    def _conclude(self) -> None:
        run, record = self.run, self.run.record
        record.steps_ended = len(run.steps) - len(run.unended)
        if run.unended:
            record.state = "waiting" if run.asking else "running"
            return
        if record.state in ENDED:
            return
        failed = [k for k, s in run.steps.items() if s.phase != "skipped" and self._blocks(k)]
        if record.stopped or failed:
            record.state = record.stopped or "failed"
            if not record.stopped:
                name = run.graph.steps[failed[0]].name
                record.error = f"“{name}” failed: {run.steps[failed[0]].error}"
        else:
            if not record.result:
                self.gather()
            self._follow_result()
        if record.state in ENDED:
            record.ended_at = self.change.now
            if notice := notice_of_end(
                record, self.change[record.result] if record.result else None
            ):
                self._engine.service(Notifications).announce(notice, self.change.session)

    def _follow_result(self) -> None:
        record = self.run.record
        result = self.change[record.result] if record.result else None
        if result is None or result.state in _GATHERED:
            record.state = "succeeded"
        elif result.state is State.FAILED:
            record.state, record.error = "failed", result.error
        else:
            record.state = "waiting" if result.state in NEEDS_A_PERSON else "running"
