"""The operations on a task's pull request, and a workspace's rules for them."""

from contextlib import suppress

from msgspec.structs import replace

from ..api import pull as api
from ..api.pull import PullStatus
from ..api.task import State, Task
from ..api.ticket import ListTickets
from ..connections.remote import Rejected
from ..engine.service import Service, handles
from ..errors import Refusal, missing
from ..landing.hooks import LandingHooks
from ..lifecycle.transitions import CLOSED
from ..tasks.text import checked_title
from ..workspaces.service import Workspaces
from . import origin
from .following import PullWatcher
from .records import PullRecords
from .wording import about_comments, proposed_body

_MOVED = "Read what changed, then merge again."


class Pulls(Service):
    def open(self) -> None:
        self._records = self.engine.service(PullRecords)
        self._watcher = self.engine.service(PullWatcher)
        self._workspaces = self.engine.service(Workspaces)
        hooks = self.engine.service(LandingHooks)
        hooks.before_merge.append(self._keep_to_pull_requests)
        hooks.on_finished.append(self._push_by_rule)

    @handles(api.ShowPull)
    async def show(self, request: api.ShowPull) -> PullStatus:
        task, status = self.ledger[request.id], replace(self._records[request.id])
        if status.pushed:
            status.remote = "current" if status.pushed == task.head else "behind"
        tickets = await self.engine.call(ListTickets(task=task.id))
        status.title = task.title
        status.body = proposed_body(task, tickets[0].url if tickets else None)
        try:
            status.forge = (await self._records.project(task)).connection.kind
        except Refusal as refusal:
            status.problem = status.problem or str(refusal)
        return status

    @handles(api.RefreshPull)
    async def refresh(self, request: api.RefreshPull) -> PullStatus:
        try:
            await self._watcher.refresh(request.id)
        finally:
            self._watcher.watch(request.id)
        return await self.show(api.ShowPull(request.id))

    @handles(api.PushBranch)
    async def push(self, request: api.PushBranch) -> PullStatus:
        async with self._watcher.turns[self.ledger[request.id].id]:
            task = self._reviewable(request.id)
            assert task.head and task.branch
            repository = self._workspaces.repository(task)
            await origin.origin_url(repository)
            await origin.push(repository, task.head, task.branch, self._records[task.id].pushed)
            self._records.update(task.id, pushed=task.head, problem=None)
        self._watcher.watch(task.id)
        return await self.show(api.ShowPull(task.id))

    @handles(api.CreatePull)
    async def create(self, request: api.CreatePull) -> PullStatus:
        task, status = self._reviewable(request.id), await self.show(api.ShowPull(request.id))
        assert task.branch
        project = await self._records.project(task)
        if status.remote != "current":
            cause = f"{task.branch} is {status.remote} on origin."
            raise Refusal(cause, f"Push it first: iwf pr push {task.id}")
        title = checked_title(request.title or status.title)
        body = status.body if request.body is None else request.body
        async with self._watcher.turns[task.id]:
            forge = await self._records.forge(project.connection.name, project.path)
            with forge.remote.reading():
                # Looking first makes it safe to repeat after a reply that never came.
                number = await forge.find(task.branch, task.base)
                number = number or await forge.create(
                    task.branch, task.base, title, body, request.draft
                )
            await self._records.read(task.id, forge, number, whole=True)
        self._watcher.watch(task.id)
        return await self.show(api.ShowPull(task.id))

    @handles(api.MergePull)
    async def merge(self, request: api.MergePull) -> PullStatus:
        await self._watcher.refresh(request.id)
        pull = self._records.pull(request.id)
        if pull.state != "merged":
            reviewed = request.head or self._reviewable(request.id).head
            if pull.head != reviewed:
                cause = f"Its head is {pull.head[:8]}, not the reviewed {str(reviewed)[:8]}."
                raise Refusal(cause, f"Push the task if it is ahead. {_MOVED}")
            forge = await self._records.forge(pull.connection, pull.project)
            try:
                await forge.merge(pull.number, pull.head, request.squash)
            except Rejected as rejected:
                if rejected.code == 409:
                    raise Refusal("Its head moved before the merge.", _MOVED) from None
                raise
        return await self.refresh(api.RefreshPull(request.id))

    @handles(api.SendFailedLogs)
    async def send_failed_logs(self, request: api.SendFailedLogs) -> Task:
        async with self._watcher.turns[self.ledger[request.id].id]:
            await self._watcher.send_failures(request.id)
        return self.ledger.plan.show(request.id)

    @handles(api.ForwardComments)
    async def forward(self, request: api.ForwardComments) -> Task:
        known = {comment.id: comment for comment in self._records.pull(request.id).comments}
        if gone := [key for key in request.comments if key not in known]:
            raise missing(f"Comment {gone[0]} is gone or was edited.", "Read the comments again.")
        status = self._records[request.id]
        forwarded = sorted({*status.forwarded, *request.comments})
        text = about_comments([known[key] for key in request.comments])
        self._watcher.tell(replace(status, forwarded=forwarded), text)
        return self.ledger.plan.show(request.id)

    def _reviewable(self, task_id: str) -> Task:
        task = self.ledger[task_id]
        if task.state not in (State.AWAITING_REVIEW, State.CONFLICT) or not task.head:
            remedy = "Add a follow-up task." if task.state in CLOSED else "Finish it first."
            raise Refusal(f"Task {task.id} is {task.state}, not in review.", remedy)
        if task.stacked_on:
            raise Refusal(f"Task {task.id} is stacked on unmerged work.", "Land that work first.")
        return task

    async def _keep_to_pull_requests(self, task: Task) -> None:
        if self._workspaces.by_name[task.workspace].land_by == "pr":
            raise Refusal(
                f"{task.workspace} lands its work by pull request.",
                "Use the task's PR tab, or: iwf pr push, iwf pr create, iwf pr merge",
            )

    async def _push_by_rule(self, task: Task) -> None:
        async def push() -> None:
            try:
                await self.push(api.PushBranch(task.id))
            except Refusal as refusal:
                with suppress(Refusal):
                    self._records.update(task.id, problem=str(refusal))

        own_work = task.files_changed and not (task.step or task.serves or task.rivals)
        if own_work and self._workspaces.by_name[task.workspace].auto_push:
            self.engine.spawn(push())  # a remote that hangs must not hold the task up
