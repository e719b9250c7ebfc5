"""Keeping each task's `risk` true, and a workspace's rules."""

import re
from contextlib import suppress

import msgspec
from msgspec.structs import asdict, replace

from ..advisers.choice import choice_named
from ..api import risk as api
from ..api.review import ChangedFile, Diff, ReadDiff
from ..api.task import State, Task
from ..edits.service import Edits, Work
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from ..landing.hooks import LandingHooks
from ..review.service import Review
from ..store.database import to_document
from ..workspaces.service import Workspaces
from ..worktrees.lifetime import Worktrees
from .assess import assess, with_history
from .content import read_findings, secrets_in_commits
from .tables import RulesRow

_COMMITTED = (State.FINISHING, State.AWAITING_REVIEW, State.MERGING, State.MERGED, State.CONFLICT)
_CLASSES = ("critical", "high", "medium")


class Risks(Service):
    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self._edits = self.engine.service(Edits)
        self._edits.listeners.append(self._classify)
        self.engine.service(Review).assessors.append(self._mark_files)
        self.engine.service(Worktrees).on_snapshot.append(self.classify_at)
        self.engine.service(LandingHooks).before_review.append(self._classify_finished)

    def rules(self, workspace: str) -> api.Rules:
        with self.engine.database.transaction() as session:
            row = session.get(RulesRow, workspace)
        return msgspec.json.decode(row.document, type=api.Rules) if row else api.Rules()

    async def risk_at(self, task: Task, commit: str) -> api.Risk:
        work = await self._edits.work_at(task, commit)
        return await self._assess_branch(task, work.fork, work.tree, work.files)

    async def classify_at(self, task: Task, commit: str) -> None:
        self._record(task.id, await self.risk_at(task, commit))

    @handles(api.ReadRisk)
    async def read_risk(self, request: api.ReadRisk) -> api.Risk:
        diff = await self.engine.call(ReadDiff(request.id, stat=True))
        return await self._assess_branch(
            self.ledger[diff.id], diff.fork_commit, diff.tree, diff.files
        )

    @handles(api.ShowRules)
    async def show_rules(self, request: api.ShowRules) -> api.Rules:
        return self.rules((await self._workspaces.find(request.workspace)).name)

    @handles(api.SetRules)
    async def set_rules(self, request: api.SetRules) -> api.Rules:
        workspace = await self._workspaces.find(request.workspace, register=True)
        given = {
            name: _checked_patterns(value) if name in _CLASSES else value
            for name, value in asdict(request).items()
            if value is not None and name in api.Rules.__struct_fields__
        }
        if request.reviewer:
            choice_named(self.engine, request.reviewer, workspace)
        rules = replace(api.Rules() if request.reset else self.rules(workspace.name), **given)
        with self.engine.database.transaction() as session:
            session.merge(RulesRow(workspace=workspace.name, document=to_document(rules)))
        for task_id in list(self._edits.work):
            work = self._edits.work.get(task_id)
            if work and self.ledger[task_id].workspace == workspace.name:
                with suppress(Refusal):  # one task's trouble is no reason to refuse the rules
                    await self._classify(task_id, work)
        self.engine.changes.publish("rules")
        return rules

    async def _classify_finished(self, task: Task) -> None:
        if not task.step:  # the next step waits, and only the result is merged
            await self.classify_at(task, task.head or "")

    async def _classify(self, task_id: str, work: Work) -> None:
        risk = await self._assess_branch(self.ledger[task_id], work.fork, work.tree, work.files)
        if self._edits.work.get(task_id) is work:
            self._record(task_id, risk)
            self.engine.changes.publish(f"risk:{task_id}")

    async def _mark_files(self, task: Task, diff: Diff) -> None:
        risk = await self._assess(task, diff.fork_commit, diff.tree, diff.files)
        gravest = {path: reason for reason in reversed(risk.reasons) for path in reason.paths}
        for file in diff.files:
            if reason := gravest.get(file.path):
                file.risk = "medium" if reason.level == "MEDIUM" else "high"
                file.risk_reason = reason.text

    async def _assess_branch(
        self, task: Task, fork: str, tree: str, files: list[ChangedFile]
    ) -> api.Risk:
        risk = await self._assess(task, fork, tree, files)
        if not (task.head and task.state in _COMMITTED):
            return risk
        repository = self._workspaces.repository(task)
        return with_history(risk, await secrets_in_commits(repository, fork, task.head))

    async def _assess(self, task: Task, old: str, new: str, files: list[ChangedFile]) -> api.Risk:
        findings = await read_findings(self._workspaces.repository(task), old, new) if files else {}
        checks = [self._workspaces.by_name[task.workspace].check, task.check or ""]
        return assess(files, findings, self.rules(task.workspace), checks)

    def _record(self, task_id: str, risk: api.Risk) -> None:
        if self.ledger[task_id].risk != risk.level:
            with self.ledger.change() as change:
                change.update(task_id, risk=risk.level)


def _checked_patterns(given: list[str]) -> list[str]:
    patterns = [text for pattern in given if (text := pattern.strip().removeprefix("\ufeff"))]
    for pattern in patterns:
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise invalid(
                f"{pattern!r} is not a regular expression: {error}.",
                r"Write \.sql$ where a shell would take *.sql.",
            ) from None
    return patterns
