"""The gates under the engine: every finish must pass them, whichever CLI did the work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..agents.mailbox import post
from ..agents.service import Agents
from ..api import events
from ..api.check import CheckResult
from ..api.gates import GateReport, ReadGates
from ..api.landing import ReadCheck
from ..api.task import State, Task
from ..engine.engine import Engine
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal
from ..landing.checks import Checks
from ..landing.hooks import LandingHooks
from ..lifecycle.transitions import Trigger
from ..project.service import Projects
from ..risk.service import Risks
from ..roster.service import Roster
from ..store.database import to_document
from ..workspaces.service import Workspaces
from ..worktrees import traces
from ..worktrees.fork import fork_of
from ..worktrees.lifetime import Worktrees
from ..worktrees.setting_up import SettingUp
from ..worktrees.shell import Abandoned, Job, Shell, tail
from . import diff, loop, metrics, quality, schema
from .report import as_text, complaint
from .site import Ran, Site
from .tables import GateRow

_MERGEABLE = (State.AWAITING_REVIEW, State.CONFLICT, State.MERGING)
_OWN_CALLS = ("check-", "schema-")


class Policy(NamedTuple):
    """How a task is gated. The write guard holds under every policy."""

    checks: bool = True
    """Whether it must pass the typecheck, lint, tests and coverage."""
    role: str = ""
    """Its name in the metrics."""


class Gates(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.policies: list[Callable[[Task], Policy | None]] = []
        """The first answer holds, also in a workspace that never had `team init`."""

    def open(self) -> None:
        self._projects = self.engine.service(Projects)
        self._workspaces = self.engine.service(Workspaces)
        hooks = self.engine.service(LandingHooks)
        hooks.before_commit.append(self._regenerate)
        hooks.before_review.insert(0, self._verify)
        hooks.before_merge.append(self._refuse_ungated)
        self.engine.service(Worktrees).on_snapshot.append(lambda task, _: self._measure(task))
        self.engine.service(Roster).variables.append(self._stand_in_for_hooks)
        self.ledger.rules.append(_tell_on_resume)

    def policy(self, task: Task) -> Policy | None:
        """None for a task that is not gated."""
        for source in self.policies:
            if (policy := source(task)) is not None:
                return policy
        if self._projects.agreed(task.workspace) is None:
            return None
        # A workflow's step may be meant to break things. Its run's result is checked.
        return Policy(checks=not (task.step or task.serves or task.plans), role=task.agent or "")

    async def pre_review(self, task: Task, since: str | None = None) -> GateReport:
        """For a finished task: its gates' results, its risk, and warnings from `since` on."""
        assert task.head and task.fork_commit
        report = await self.report(ReadGates(task.id))
        report.warnings = await diff.warnings(
            self._site(task), since or task.fork_commit, task.head
        )
        report.risk = await self.engine.service(Risks).risk_at(task, task.head)
        return report

    @handles(ReadGates)
    async def report(self, request: ReadGates) -> GateReport:
        with self.engine.database.transaction() as session:
            row = session.get(GateRow, self.ledger[request.id].id)
        return msgspec.json.decode(row.report, type=GateReport) if row else GateReport()

    def _stand_in_for_hooks(self, task: Task) -> dict[str, str]:
        return {"IWF_GATED": "1"} if self.policy(task) is not None else {}

    async def _regenerate(self, task: Task) -> None:
        await self._measure(task)
        if self.policy(task) is None or not (site := self._site(task)).config.schema.enabled:
            return
        await traces.end(site.worktree)
        fork = await fork_of(site.worktree.repository, task, *await site.worktree.heads())
        if (result := await schema.regenerate(site, fork)) and not result.passed:
            await self._fail(task, site, await site.worktree.snapshot(), GateReport([result]))

    async def _verify(self, task: Task) -> None:
        if (policy := self.policy(task)) is None:
            return
        assert task.head and task.fork_commit
        checked: list[CheckResult] = []
        site = self._site(task, checked)
        report = GateReport(
            await quality.verify(site, task.fork_commit, task.head, policy.checks),
            await diff.warnings(site, task.fork_commit, task.head),
        )
        if report.failures:
            await self._fail(task, site, task.head, report)
        report.commit = task.head
        with self._row(task) as (change, row):
            row.report, row.rounds = to_document(report), "[]"
            known = {result.command for result in task.checks}
            fresh = [result for result in checked if result.command not in known]
            change.update(task.id, checks=[*task.checks, *fresh])

    async def _refuse_ungated(self, task: Task) -> None:
        """A task that is restored, or older than the gates, is in review without having passed."""
        if self.policy(task) is None or task.state not in _MERGEABLE:
            return
        report = await self.report(ReadGates(task.id))
        # Version 0.2.0 stored no commit.
        passed = report.commit == task.head if report.commit else bool(report.results)
        if report.failures or not passed:
            cause = f"Task {task.id} has not passed the project's gates as it is now."
            raise Refusal(cause, f"Run them with: iwf task finish {task.id}")

    async def _fail(self, task: Task, site: Site, commit: str, report: GateReport) -> None:
        """Send the task back to its agent, or fail it if the loop has to stop."""
        with self._row(task) as (_, row):
            rounds = msgspec.json.decode(row.rounds, type=list[loop.Round])
        rounds.append(loop.round_of(commit, report.failures))
        report.round = len(rounds)
        most = loop.MAX_ROUNDS if task.check_retries is None else task.check_retries + 1
        if halt := loop.halt(rounds, report.failures, min(most, loop.MAX_ROUNDS)):
            report.halted = halt.reason
            if halt.undo_to:
                undone = await site.put_back(halt.undo_to)
                report.halted += f" It is undone, and kept as the commit {undone[:12]}."
        with self._row(task) as (change, row):
            row.report, row.rounds = to_document(report), to_document([] if halt else rounds)
            if halt:
                failures = as_text(GateReport(report.failures))[:2000]
                remedy = "Resume the task to have its agent try again, or mend it and finish."
                error = Refusal(f"The project's gates fail. {report.halted}\n{failures}", remedy)
                change.report(task.id, Trigger.FAILED, error=str(error), cause="gates")
            else:
                post(change.session, task.id, complaint(report))
                change.report(task.id, Trigger.CHECK_FAILED, mending=True)
        raise Abandoned

    @contextmanager
    def _row(self, task: Task) -> Iterator[tuple[Change, GateRow]]:
        if self.ledger[task.id].changed_at != task.changed_at:
            raise Abandoned
        with self.ledger.change() as change:
            row = change.session.get(GateRow, task.id) or GateRow(task_id=task.id)
            yield change, row
            change.session.add(row)
        self.engine.changes.publish(f"gates:{task.id}")

    def _site(self, task: Task, checked: list[CheckResult] | None = None) -> Site:
        """With `checked`, commands are checks of its head, and leave its files as they are."""
        workspace = self._workspaces.by_name[task.workspace]
        worktree = self._workspaces.worktree(task)
        job = self.engine.service(Shell).for_task(workspace, worktree, task)

        async def run(line: str) -> Ran:
            if checked is None:
                return await self._generate(job, line)
            checked.append(result := await self._check(job, line))
            output = await self.engine.service(Checks).read_output(ReadCheck(result.run))
            return Ran(None if result.passed else self._problem(result), output)

        return Site(self._projects.config(workspace), worktree, f"refs/iwf/{task.id}", run)

    def _problem(self, failed: CheckResult) -> str:
        return self.engine.service(Checks).explain(failed).partition(":")[0]

    async def _check(self, job: Job, line: str) -> CheckResult:
        try:
            (result,) = await self.engine.service(Checks).run(job, job.tasks[0].head or "", [line])
        finally:
            _, changed = await traces.end(job.worktree)
            if changed:
                kept = f"{job.tasks[0].id}/after-check"
                await job.worktree.repository.keep(kept, await job.worktree.snapshot())
                await traces.put_back(job.worktree, changed)
        return result

    async def _generate(self, job: Job, line: str) -> Ran:
        await self.engine.service(SettingUp).ensure(job)
        outcome = await self.engine.service(Shell).run(job, line)
        call = f"schema-{job.tasks[0].changed_at}"
        self.engine.service(Agents).note(
            job.tasks[0].id,
            events.ToolCall(call, "Generate types", line),
            events.ToolResult(call, tail(outcome.output, 200, 20_000), bool(outcome.problem)),
        )
        return Ran(outcome.problem, outcome.output)

    async def _measure(self, task: Task) -> None:
        """Add the tool calls since the last time to the metrics of the user's checkout."""
        workspace = self._workspaces.by_name[task.workspace]
        # Neither a fault in the configuration nor a read-only checkout is the task's concern here.
        with suppress(Refusal, OSError):
            if (policy := self.policy(task)) and self._projects.config(workspace).wants("metrics"):
                metrics.record(Path(workspace.path), self._new_calls(task, policy.role))

    def _new_calls(self, task: Task, role: str) -> list[metrics.Call]:
        transcript = self.engine.service(Agents).transcript(task.id)
        with self.engine.database.transaction() as session:
            row = session.get(GateRow, task.id) or GateRow(task_id=task.id)
            position, row.events_measured = row.events_measured, transcript.count
            session.add(row)
        calls: dict[str, metrics.Call] = {}
        while page := transcript.read(position, transcript.count)[1]:
            position += len(page)
            for event in page:
                if isinstance(event, events.ToolCall) and not event.id.startswith(_OWN_CALLS):
                    calls[event.id] = metrics.Call(event.at, event.name, role, task.id, None)
                elif isinstance(event, events.ToolResult) and (call := calls.get(event.id)):
                    calls[event.id] = call._replace(duration_ms=round((event.at - call.at) * 1000))
        return list(calls.values())


def _tell_on_resume(change: Change) -> None:
    """An agent whose task failed at the gates learns why when the task is resumed."""
    for old, task in change.pairs():
        if old and old.cause == "gates" and task.state is State.QUEUED:
            document = change.session.get_one(GateRow, task.id).report
            report = msgspec.json.decode(document, type=GateReport)
            post(change.session, task.id, f"{report.halted}\n\n{complaint(report)}", once="gates")
            change.update(task.id, mending=True)
