"""Running checks on a commit, and remembering which trees have passed."""

import hashlib
import shlex
from collections.abc import Sequence

from sqlmodel import Session, col, select

from ..agents.service import Agents
from ..api import events
from ..api.check import CheckResult
from ..api.landing import CheckReport, ReadCheck, ReadChecks
from ..api.task import State, Task
from ..api.workspace import Workspace
from ..engine.service import Service, handles
from ..errors import missing
from ..worktrees import traces
from ..worktrees.setting_up import SettingUp
from ..worktrees.shell import Job, Shell, tail
from .history import History
from .tables import CheckRunRow


def commands_for(workspace: Workspace, tasks: Sequence[Task]) -> list[str]:
    # A workflow's step may be meant to break things. The workspace's check is for the result.
    exempt = any(task.step and task.state is not State.MERGING for task in tasks)
    usual = "" if exempt else workspace.check
    lines = (line.strip() for line in (usual, *(task.check or "" for task in tasks)))
    return list(dict.fromkeys(filter(None, lines)))


def failure_in(results: list[CheckResult]) -> CheckResult | None:
    return next((result for result in results if not result.passed), None)


def explanation(session: Session, failed: CheckResult, lines: int, characters: int) -> str:
    """The rest of a sentence that begins with `The check`."""
    row = session.get_one(CheckRunRow, failed.run)
    output = tail(row.output, lines, characters) or "It printed nothing."
    return f"{row.problem}: {failed.command}\n{output}"


class Checks(Service):
    async def run(
        self, job: Job, commit: str, commands: list[str], on_bench: bool = False
    ) -> list[CheckResult]:
        """Run checks up to the first that fails. Then call `traces.end`, or reset.

        A task's worktree must be at `commit`. The bench is put there if anything has to run.
        """
        tree = (commands and await job.worktree.repository.tree_of(commit)) or ""
        results: list[CheckResult] = []
        prepared = False
        # A pass that may be owed to files outside the commit says nothing of the commit alone.
        extras = [] if on_bench or not commands else await traces.unseen(job.worktree)
        # Nor does one on a runner say anything of the server, where the merge is made.
        extras += [f"on {task.runs_on}" for task in job.tasks if task.runs_on and not on_bench]
        for command in commands:
            subject = hashlib.sha256(ascii((tree, job.workspace.setup, command, extras)).encode())
            # A step's check may look at more than the tree, such as a folder outside it.
            afresh = any(task.step for task in job.tasks)
            row = passed = None if afresh else self._passed(job.workspace, subject.hexdigest())
            if row is None:
                if not prepared:
                    await self._prepare(job, commit, on_bench)
                    prepared = True
                row = await self._execute(job, command, subject.hexdigest())
            ok, number = row.problem is None, row.number or 0
            results.append(
                CheckResult(command, commit, tree, ok, number, row.seconds, bool(passed))
            )
            if not ok:
                break
        return results

    async def _prepare(self, job: Job, commit: str, on_bench: bool) -> None:
        if on_bench:
            await job.worktree.reset(commit)
        await self.engine.service(SettingUp).ensure(job, copy=on_bench)
        if not on_bench:
            await traces.begin(job.worktree, for_good=False)

    async def _execute(self, job: Job, command: str, subject: str) -> CheckRunRow:
        batch = f" {len(job.tasks)} tasks together" if len(job.tasks) > 1 else ""
        self.engine.service(SettingUp).show_activity(job, f"Checking{batch}: {command}")
        folder = next((task.work_dir for task in job.tasks if task.step), None)
        line = f"cd -- {shlex.quote(folder)} || exit\n{command}" if folder else command
        outcome = await self.engine.service(Shell).run(job, line)
        row = CheckRunRow(workspace=job.workspace.name, subject=subject, **outcome._asdict())
        with self.engine.database.transaction() as session:
            session.add(row)
        for task in job.tasks:
            name = "Check" if task.worktree == str(job.worktree.path) else "Merge check"
            call = f"check-{row.number}"
            self.engine.service(Agents).note(
                task.id,
                events.ToolCall(call, name, command),
                events.ToolResult(call, tail(row.output, 200, 20_000), row.problem is not None),
            )
        return row

    def _passed(self, workspace: Workspace, subject: str) -> CheckRunRow | None:
        query = select(CheckRunRow).where(
            CheckRunRow.subject == subject,
            CheckRunRow.workspace == workspace.name,
            col(CheckRunRow.problem).is_(None),
        )
        with self.engine.database.transaction() as session:
            return session.exec(query).first()

    def explain(self, failed: CheckResult) -> str:
        with self.engine.database.transaction() as session:
            return explanation(session, failed, 20, 2000)

    def _row(self, number: int) -> CheckRunRow:
        with self.engine.database.transaction() as session:
            if row := session.get(CheckRunRow, number):
                return row
        raise missing(f"There is no check run {number}.", "See them with: iwf task checks ID")

    @handles(ReadCheck)
    async def read_output(self, request: ReadCheck) -> str:
        return self._row(request.run).output

    @handles(ReadChecks)
    async def report(self, request: ReadChecks) -> list[CheckReport]:
        task = self.ledger[request.id]
        landed = self.engine.service(History).of_task(task.id)
        results = [*task.checks, *(result for merge in landed for result in merge.checks)]
        return [CheckReport(result, self._row(result.run).output) for result in results]
