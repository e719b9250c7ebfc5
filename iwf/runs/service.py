"""Starting and steering runs."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import networkx as nx
from msgspec.structs import replace

from ..agents.alarms import Alarms
from ..agents.service import Agents
from ..api import run as api
from ..api.conversation import SendMessage
from ..api.landing import MergeTask
from ..api.run import ENDED
from ..api.saved_agents import AgentSetup, SavedAgent
from ..api.task import State, Task
from ..api.workflow import StartRun
from ..engine.engine import Engine
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from ..lifecycle.transitions import is_approval
from ..roster.service import Roster
from ..tasks.service import Tasks
from ..tasks.text import checked_title
from . import showing
from .book import RunBook
from .deleting import delete_run
from .following import Following
from .hiring import APPROVE, ASKER, REJECT
from .jobs import Jobs
from .placement import place_run
from .records import LiveRun, Order, RunRecord


class Runs(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.book = RunBook(engine, self._time_retries)
        self._retries = Alarms(self._retry)
        self.ledger.watchers.append(self._forget_deleted)
        # Before any service opens: one may find that an agent ended while no server ran.
        self.ledger.rules.append(self._follow_tasks)
        self.ledger.plan.gates.append(self._at_capacity)

    def open(self) -> None:
        self.engine.service(Following).book = self.book
        self.engine.service(Agents).askers[ASKER] = self._answer
        self.engine.service(Roster).setups.append(self._setup_of)
        for run in self.book.unended():
            self._time_retries(run, run.unended)

    def close(self) -> None:
        self._retries.close()

    async def start(
        self, request: StartRun, order: Order, trigger: str, warnings: list[str]
    ) -> api.Run:
        """`request.workflow` is the id of a listed workflow, if it is one."""
        name = checked_title(request.name or order.workflow.name[:200])
        run_id = f"r{self.engine.service(Tasks).new_id()}"
        record = RunRecord(
            id=run_id,
            name=name,
            workflow=order.workflow.name,
            workflow_id=request.workflow,
            trigger=trigger,
            place=await place_run(self.engine, request, order, run_id),
            created_at=time.time(),
            steps_total=len(order.workflow.steps),
            warnings=warnings[:50],
        )
        with self.ledger.change() as change:
            self.book.add(change.session, record, order)
            jobs = self._jobs(change, run_id)
            jobs.carry_on(jobs.run.steps)
        return self._shown(run_id)

    @handles(api.ApproveStep)
    async def approve(self, request: api.ApproveStep) -> api.Run:
        return self._decide(request.id, request, APPROVE)

    @handles(api.RejectStep)
    async def reject(self, request: api.RejectStep) -> api.Run:
        return self._decide(request.id, request, REJECT)

    @handles(api.CancelRun)
    async def cancel(self, request: api.CancelRun) -> api.Run:
        with self._steering(request.id) as jobs:
            if (state := jobs.run.record.state) in ENDED:
                raise Refusal(f"Run {request.id} has already ended: {state}.", "Nothing to do.")
            working = [job.task_id for _, job in jobs.run.open_jobs()]
            jobs.stop("cancelled")
        await asyncio.gather(*map(self.ledger.settled, working))
        return self._shown(request.id)

    @handles(api.RetryRun)
    async def retry(self, request: api.RetryRun) -> api.Run:
        with self._spending(request.id) as jobs:
            if not jobs.retry():
                remedy = f"To do a step afresh: iwf run rerun {request.id} STEP"
                raise Refusal(f"No step of run {request.id} has failed or stalled.", remedy)
        return self._shown(request.id)

    @handles(api.RerunFromStep)
    async def rerun(self, request: api.RerunFromStep) -> api.Run:
        run = self.book.having(request.id, request.step)
        with self._spending(request.id) as jobs:
            unreached = [key for key, step in run.steps.items() if step.phase == "skipped"]
            keys = {request.step, *nx.descendants(run.graph.order, request.step), *unreached}
            jobs.reopen()
            jobs.reset(key for key in run.steps if key in keys)
            run.record.amendments = []
            for key in keys:
                run.steps[key].output, run.steps[key].started_at = "", None
        return self._shown(request.id)

    @handles(api.RunAgain)
    async def again(self, request: api.RunAgain) -> api.Run:
        run = self.book[request.id]
        record, place = run.record, run.record.place
        anew = StartRun(record.workflow_id, name=record.name, in_place=place.in_place)
        if place.checkouts:
            anew.workspace, anew.base = place.workspace, place.base
        anew.folder = place.folder or place.caller
        return await self.start(anew, run.order, "again", record.warnings)

    @handles(api.SendToStep)
    async def send(self, request: api.SendToStep) -> api.Run:
        step = showing.step(
            self.ledger.plan, self.book.having(request.id, request.step), request.step
        )
        if not step.task_id or step.type == "approval":
            raise Refusal(f"The step {step.id} has no conversation.", "Choose one that has run.")
        await self.engine.call(SendMessage(step.task_id, request.text))
        return self._shown(request.id)

    @handles(api.GatherRun)
    async def gather(self, request: api.GatherRun) -> api.Run:
        with self._steering(request.id) as jobs:
            record = jobs.run.record
            if record.state not in ENDED:
                raise Refusal(f"Run {record.id} is {record.state}.", "Wait for it, or cancel it.")
            if not record.result:
                jobs.gather()
            if not (result := record.result):
                raise Refusal(f"The finished steps of run {record.id} changed no files.")
        await self.ledger.settled(result)
        return self._shown(request.id)

    @handles(api.MergeRun)
    async def merge(self, request: api.MergeRun) -> api.Run:
        record = self.book[request.id].record
        if record.state not in ENDED:
            remedy = f"See what it waits for with: iwf run show {record.id}"
            raise Refusal(f"Run {record.id} is still {record.state}.", remedy)
        if record.result:
            await self.engine.call(MergeTask(record.result, message=request.message))
        elif record.state != "succeeded":
            raise Refusal(
                f"Run {record.id} did not succeed: it is {record.state}.",
                f"Retry it, or review what it did do with: iwf run gather {record.id}",
            )
        return self._shown(request.id)

    @handles(api.DeleteRun)
    async def delete(self, request: api.DeleteRun) -> None:
        await delete_run(self.engine, self.book, request.id)

    def _shown(self, run_id: str) -> api.Run:
        return showing.whole(self.ledger.plan, self.book[run_id])

    def _jobs(self, change: Change, run_id: str) -> Jobs:
        return Jobs(self.engine, change, self.book.borrow(change.session, run_id))

    @contextmanager
    def _steering(self, run_id: str) -> Iterator[Jobs]:
        with self.ledger.change() as change:
            yield (jobs := self._jobs(change, run_id))
            jobs.carry_on()

    @contextmanager
    def _spending(self, run_id: str) -> Iterator[Jobs]:
        with self._steering(run_id) as jobs:
            if excess := jobs.over_budget():
                raise Refusal(excess, "Raise the limit in the workflow, and start a new run.")
            yield jobs

    def _follow_tasks(self, change: Change) -> None:
        touched: dict[str, Jobs] = {}
        for old, task in change.pairs():
            if old and task.run and _matters(old, task):
                if task.run not in touched:
                    touched[task.run] = self._jobs(change, task.run)
                touched[task.run].observe(old, change[task.id])
        for jobs in touched.values():
            jobs.carry_on()

    def _agent_of(self, task: Task) -> SavedAgent | None:
        if task.run and task.step and task.agent:
            return self.book[task.run].order.cast.get(task.agent.casefold())
        return None

    def _setup_of(self, task: Task) -> AgentSetup | None:
        # The role is part of the prompt, as the format has it.
        agent = self._agent_of(task)
        return replace(agent, role=None, folder=None) if agent else None

    def _at_capacity(self, task: Task, working: Counter[str | None]) -> str | None:
        agent = self._agent_of(task)
        if agent and agent.concurrency and working[agent.name] >= agent.concurrency:
            return f"Waits for {agent.name}, whose maxConcurrent is {agent.concurrency}."
        return None

    def _forget_deleted(self, old: Task | None, new: Task | None) -> None:
        if old and old.run and not new:
            self.book.forget(old.run)

    def _decide(self, run_id: str, decision: api.Decision, verdict: str) -> api.Run:
        run = self.book.having(run_id, decision.step) if decision.step else self.book[run_id]
        approvals = {
            key: job.task_id
            for key, job in run.open_jobs()
            if job.kind == "approval" and decision.step in (None, key)
        }
        if not approvals:
            at = f" at {decision.step}" if decision.step else ""
            remedy = f"See its steps with: iwf run show {run_id}"
            raise Refusal(f"Run {run_id} does not wait for an approval{at}.", remedy)
        if len(approvals) > 1:
            raise invalid(f"Several are open: {', '.join(approvals)}.", "Name one with --step.")
        self._answer(self.ledger[approvals.popitem()[1]], f"{verdict}: {decision.note}")
        return self._shown(run_id)

    def _answer(self, task: Task, text: str) -> None:
        if not (task.run and is_approval(task)):  # an agent's CLI chooses its questions' ids
            raise Refusal("That question is not the run's own.", "Abort the turn.")
        with self._steering(task.run) as jobs:
            jobs.answer(task, text)

    def _time_retries(self, run: LiveRun, keys: set[str]) -> None:
        for job in (job for key in keys for job in run.steps[key].jobs):
            self._retries.set(job.task_id, job.retry_at)

    def _retry(self, task_id: str) -> None:
        task = self.ledger.plan.tasks.get(task_id)
        if task and task.run and task.step and task.state is State.FAILED:
            with self._steering(task.run) as jobs:
                if (job := jobs.run.steps[task.step].job(task_id)) and job.retry_at:
                    jobs.try_again(task.step, job)


def _matters(old: Task, new: Task) -> bool:
    return (old.state, old.cost_usd, old.worktree) != (new.state, new.cost_usd, new.worktree)
