"""Planning: adding, editing, linking, starting and waiting for tasks."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from ..api import task as api
from ..api.agent_choice import AgentChoice, given_in
from ..api.task import State, Task, TaskWithPrompt
from ..api.workspace import Workspace
from ..attachments.service import Attachments
from ..engine.engine import Engine, calling_agent
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal
from ..git.repository import Repository, current_branch
from ..lifecycle.transitions import CLOSED, RESTING, STALLED, Trigger, has_started
from ..roster.service import Roster
from ..store.tables import PromptRow
from ..workspaces.service import Workspaces
from .text import checked_text, checked_title, title_from

# A rate-limited task may come back by itself.
_DEAD_ENDS = CLOSED | STALLED - {State.RATE_LIMITED}


class Tasks(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.on_add: list[Callable[[Change, api.AddTask, Task], None]] = []
        """Called within the change that adds a task. A Refusal undoes it."""

    def prompt(self, task_id: str) -> str:
        with self.engine.database.transaction() as session:
            return session.get_one(PromptRow, task_id).text

    def new_id(self) -> str:
        # Random, because several data folders may keep branches and refs in one repository.
        while True:
            letters = (secrets.choice("23456789bcdfghjkmnpqrstvwxz") for _ in range(5))
            task_id = secrets.choice("bcdfghjkmnpqrstvwxz") + "".join(letters)
            if task_id not in self.ledger.plan.tasks:
                return task_id

    def insert(self, change: Change, task: Task, prompt: str) -> None:
        change.add(task)
        change.session.add(PromptRow(task_id=task.id, text=prompt))

    @handles(api.AddTask)
    async def add(
        self, request: api.AddTask, *also: Callable[[Change, api.AddTask, Task], None]
    ) -> Task:
        """Each of `also` is called like those of `on_add`, for this task alone."""
        prompt = checked_text(request.prompt, "prompt")
        title = checked_title(request.title) if request.title else title_from(prompt)
        proposer = calling_agent.get()
        workspace, base = await self._place(request, proposer)
        choice = self.engine.service(Roster).resolve(request, workspace)
        task = Task(
            id=self.new_id(),
            title=title,
            state=State.DRAFT if proposer else State.TODO,
            workspace=workspace.name,
            base=base,
            after=dict.fromkeys(request.after, request.on),
            priority=request.priority,
            finish=request.finish,
            check=request.check or None,
            check_retries=request.check_retries,
            from_branch=request.from_branch or None,
            **asdict(choice),
        )
        attaching = self.engine.service(Attachments).adding(task.id, request.attach)
        with attaching as task.attachments, self.ledger.change() as change:
            self.insert(change, task, prompt)
            # With predecessors it starts when they allow, whatever was asked.
            if request.start and not task.after and not proposer:
                change.ask(task.id, Trigger.START)
            for extend in (*self.on_add, *also):
                extend(change, request, task)
        return self.ledger.plan.show(task.id)

    async def _place(self, request: api.AddTask, proposer: str | None) -> tuple[Workspace, str]:
        workspaces = self.engine.service(Workspaces)
        relatives = [self.ledger[key] for key in ([proposer] if proposer else request.after)]
        if relatives and (proposer or not request.workspace):
            workspace = workspaces.by_name[relatives[0].workspace]
        else:
            workspace = await workspaces.find(request.workspace, register=True)
        base = request.base
        if not base and relatives and relatives[0].workspace == workspace.name:
            base = relatives[0].base  # the only branch sure to get a predecessor's work
        if not base:
            # The caller may be in a worktree of their own, on another branch than the main one.
            named = request.workspace or ""
            base = await current_branch(Path(named if named.startswith("/") else workspace.path))
        for branch in filter(None, (base, request.from_branch)):
            await Repository(workspace.path).tip(branch)
        return workspace, base

    @handles(api.ListTasks)
    async def list_all(self, request: api.ListTasks) -> list[Task]:
        name = await self.engine.service(Workspaces).name_of(request.workspace)
        return [
            self.ledger.plan.show(task.id)
            for task in self.ledger.plan.tasks.values()
            if name in (None, task.workspace) and (not request.state or task.state in request.state)
        ]

    @handles(api.ShowTask)
    async def show(self, request: api.ShowTask) -> TaskWithPrompt:
        task = self.ledger.plan.show(request.id)
        return TaskWithPrompt(**asdict(task), prompt=self.prompt(task.id))

    @handles(api.EditTask)
    async def edit(self, request: api.EditTask) -> Task:
        workspaces = self.engine.service(Workspaces)
        for branch in (request.base, request.from_branch or None):
            if branch is not None:
                await workspaces.repository(self.ledger[request.id]).tip(branch)
        task = self.ledger[request.id]
        plain = {"base": request.base, "finish": request.finish, "priority": request.priority}
        fields: dict[str, Any] = {name: value for name, value in plain.items() if value is not None}
        if given_in(request, AgentChoice):
            workspace = workspaces.by_name[task.workspace]
            fields |= asdict(self.engine.service(Roster).revise(task, request, workspace))
        emptied = [name for name in request.inherit if getattr(request, name) is None]
        fields |= self.engine.service(Roster).limits_from(fields.get("agent", task.agent), emptied)
        if request.attach or request.detach:
            fields["attachments"] = [n for n in task.attachments if n not in request.detach]
        if request.from_branch is not None:
            fields["from_branch"] = request.from_branch or None
        if has_started(task) and (fields or request.prompt is not None):
            raise Refusal(
                f"Task {task.id} has started, so only its title and its check can change.",
                "Send its agent a message instead.",
            )
        if request.check is not None:
            fields["check"] = request.check or None
        if request.check_retries is not None:
            fields["check_retries"] = request.check_retries
        if request.title is not None:
            fields["title"] = checked_title(request.title)
        attachments = self.engine.service(Attachments)
        with attachments.adding(task.id, request.attach) as added, self.ledger.change() as change:
            fields.get("attachments", []).extend(added)
            change.update(task.id, **fields)
            if request.prompt is not None:
                text = checked_text(request.prompt, "prompt")
                change.session.merge(PromptRow(task_id=task.id, text=text))
        attachments.remove(task.id, [name for name in task.attachments if name in request.detach])
        return self.ledger.plan.show(task.id)

    @handles(api.DeleteTask)
    async def delete(self, request: api.DeleteTask) -> Task:
        task = self.ledger[request.id]
        if has_started(task):
            raise Refusal(
                f"Task {request.id} has started, so it cannot be deleted.",
                "Discard it instead; that can be undone.",
            )
        with self.ledger.change() as change:
            change.delete(task.id)
        return task

    @handles(api.AcceptTask)
    async def accept(self, request: api.AcceptTask) -> Task:
        with self.ledger.change() as change:
            change.ask(request.id, Trigger.ACCEPT)
        return self.ledger.plan.show(request.id)

    @handles(api.StartTask)
    async def start(self, request: api.StartTask) -> Task:
        with self.ledger.change() as change:
            change.ask(request.id, Trigger.START)
        return self.ledger.plan.show(request.id)

    @handles(api.LinkTasks)
    async def link(self, request: api.LinkTasks) -> Task:
        with self.ledger.change() as change:
            change.link(request.source, request.target, request.on)
        return self.ledger.plan.show(request.target)

    @handles(api.UnlinkTasks)
    async def unlink(self, request: api.UnlinkTasks) -> Task:
        with self.ledger.change() as change:
            change.unlink(request.source, request.target)
        return self.ledger.plan.show(request.target)

    @handles(api.PlaceTasks)
    async def place(self, request: api.PlaceTasks) -> None:
        with self.ledger.change() as change:
            for task_id, position in request.positions.items():
                change.update(task_id, position=position)

    @handles(api.WaitForTask)
    async def wait(self, request: api.WaitForTask) -> Task:
        wanted = set(request.until) or RESTING

        def decided() -> bool:
            state = self.ledger[request.id].state
            tidying = state in RESTING and request.id in self.ledger.pending
            return state in wanted | _DEAD_ENDS and not tidying

        in_time = await self.engine.changes.until(decided, request.timeout)
        task = self.ledger.plan.show(request.id)
        if task.state in wanted:
            return task
        if in_time:
            raise Refusal(f"Task {task.id} ended as {task.state}.", task.error or "")
        raise Refusal(
            f"Task {task.id} is still {task.state} after {request.timeout:g} seconds.",
            task.waits_for or "Wait again, or see what it does with: iwf task log " + task.id,
        )
