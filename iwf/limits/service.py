"""Setting limits, and stopping an agent that reaches one."""

import asyncio

from msgspec.structs import replace

from ..agents.service import Agents
from ..api import events
from ..api import limits as api
from ..api.agent_choice import AgentChoice, Limits, given_in
from ..api.task import Cause, State, Task
from ..api.workspace import Workspace
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal
from ..host.sandbox import sandbox_problem
from ..host.sandbox_git import release_branch
from ..lifecycle.transitions import CLOSED, IN_TURN, Trigger
from ..roster.service import Roster
from ..workspaces.service import Workspaces
from .clock import Clock
from .effective import limits_of
from .money import Money
from .resources import Resources


class Guardrails(Service):
    def open(self) -> None:
        self.agents = self.engine.service(Agents)
        self._workspaces = self.engine.service(Workspaces)
        self._money = Money(self)
        self._keepers = (self._money, Clock(self), Resources(self))
        self.ledger.stamps.append(self._decide_sandboxes)
        self.ledger.watchers.append(lambda _, task: self._attend(task) if task else None)
        for task in self.ledger.plan.tasks.values():
            if task.state in IN_TURN or task.state is State.IDLE or task.sandbox:
                self._attend(task)

    def close(self) -> None:
        for keeper in self._keepers:
            keeper.close()

    def of(self, task: Task) -> Limits:
        return limits_of(task, self._workspaces.by_name[task.workspace])

    def trip(self, task_id: str, reason: str, cause: Cause = "limit") -> None:
        """Stop the task's agent. Its files are snapshotted, and it can be resumed."""
        task = self.ledger[task_id]
        if task.state in IN_TURN or task.state is State.IDLE:
            with self.ledger.change() as change:
                if not change.report(task_id, Trigger.FAILED, error=reason, cause=cause):
                    change.update(task_id, error=reason, cause=cause)
                    self.engine.spawn(self.agents.stop(task))
            self.agents.note(task_id, events.Notice(reason.partition(" The work is kept")[0]))

    @handles(api.LimitTask)
    async def limit_task(self, request: api.LimitTask) -> Task:
        task = self.ledger[request.id]
        if task.branch and request.sandbox not in (None, bool(task.sandbox)):
            raise Refusal(
                f"Task {task.id} has started, so its sandbox cannot be switched.",
                "Add a new task instead.",
            )
        with self.ledger.change() as change:
            inherited = self.engine.service(Roster).limits_from(task.agent, request.inherit)
            change.update(task.id, **inherited | given_in(request, Limits))
        return self.ledger.plan.show(task.id)

    @handles(api.LimitWorkspace)
    async def limit_workspace(self, request: api.LimitWorkspace) -> Workspace:
        workspace = await self._workspaces.find(request.workspace, register=True)
        given = {name: value or None for name, value in given_in(request, Limits).items()}
        saved = self._workspaces.save(replace(workspace, limits=replace(workspace.limits, **given)))
        for task_id in list(self.agents.launches):
            self._attend(self.ledger[task_id])
        return saved

    @handles(api.ShowInheritedLimits)
    async def show_inherited(self, request: api.ShowInheritedLimits) -> Limits:
        roster = self.engine.service(Roster)
        workspace = await self._workspaces.find(request.workspace)
        choice = roster.resolve(AgentChoice(agent=request.agent), workspace)
        sandbox = roster.wants_sandbox(choice, workspace)
        return replace(limits_of(choice, workspace), sandbox=sandbox)

    @handles(api.ShowLimits)
    async def show(self, _: api.ShowLimits) -> api.Enforcement:
        granted = await self.engine.local_host.cgroups.granted()
        return api.Enforcement(
            self._money.budget,
            round(self._money.spent_today, 8),
            "cgroups" if granted else "watcher",
            await asyncio.to_thread(sandbox_problem, self.engine.settings),
        )

    @handles(api.SetDailyBudget)
    async def set_budget(self, request: api.SetDailyBudget) -> api.Enforcement:
        if request.daily_budget is not None:
            self._money.set_budget(request.daily_budget or None)
        return await self.show(api.ShowLimits())

    def _attend(self, task: Task) -> None:
        gone = task.state in CLOSED and task.id not in self.ledger.pending
        if task.sandbox and task.worktree and not gone:
            self.engine.host_of(task).confine(task)
            if task.state in CLOSED:
                self.engine.spawn(self._release(task.id))
        for keeper in self._keepers:
            keeper.attend(task)

    async def _release(self, task_id: str) -> None:
        if (task := await self.ledger.settled(task_id)).state in CLOSED and task.branch:
            release_branch(self._workspaces.repository(task).path, task.branch)

    def _decide_sandboxes(self, change: Change) -> None:
        """Once, as a task starts: its branch is named for it. Any one switch turns it on."""
        for _, task in change.pairs():
            if task.state is State.STARTING and not task.branch and not task.sandbox:
                workspace = self._workspaces.by_name[task.workspace]
                if self.engine.service(Roster).wants_sandbox(task, workspace):
                    change.update(task.id, sandbox=True)
