"""What a person, a rule or another service can ask for to end a task's work."""

from collections.abc import Sequence
from typing import Any

from ..api import landing as api
from ..api.task import State, Task
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal
from ..lifecycle.transitions import PAUSED, Trigger, wrong_state
from ..tasks.text import checked_text
from ..workspaces.service import Workspaces
from . import finishing  # noqa: F401 - the engine finds a service once it is imported
from .hooks import LandingHooks
from .queue import changed_since


class Landing(Service):
    async def merge_by_rule(self, task_id: str, head: str, rule: str) -> None:
        """Queue a task, if it still awaits review at `head`. The history names `rule`."""
        await self._ask_gates(self.ledger[task_id])
        with self.ledger.change() as change:
            if change[task_id].head == head and change[task_id].state is State.AWAITING_REVIEW:
                change.ask(task_id, Trigger.MERGE, merge_rule=rule)

    def update(
        self,
        change: Change,
        task_id: str,
        *,
        to_merge: Sequence[str] = (),
        start_from: Sequence[str] | None = None,
        resolve: bool = True,
    ) -> None:
        """Have a task take in commits: now if it is paused, or else when it is next finished.

        `to_merge` is for the base's tip, or for work that is to count as the task's own.
        `start_from` replaces what it is stacked on. A paused task is committed, merged, checked
        and sent to review. A clash goes to its agent, or without `resolve` leaves it in conflict.
        """
        task = change[task_id]
        change.update(
            task_id,
            to_merge=list(dict.fromkeys([*task.to_merge, *to_merge])),
            start_from=task.start_from if start_from is None else list(start_from),
        )
        if task.state is State.CONFLICT and resolve:
            change.report(task_id, Trigger.RESUME)
        elif task.state in PAUSED - {State.CONFLICT}:
            change.report(task_id, Trigger.FINISH, mending=resolve)

    def close_as_merged(self, change: Change, task_id: str, commit: str | None, how: str) -> None:
        """Close a paused task whose work reached its base some other way, in `commit`."""
        fields = {"merge_commit": commit, "merge_rule": how}
        if not change.report(task_id, Trigger.MERGED_ELSEWHERE, **fields):
            raise wrong_state(change[task_id], Trigger.MERGE)

    @handles(api.FinishTask)
    async def finish(self, request: api.FinishTask) -> Task:
        return await self._carry_out(request.id, Trigger.FINISH)

    @handles(api.MergeTask)
    async def merge(self, request: api.MergeTask) -> Task:
        message = request.message and checked_text(request.message, "message").replace("\0", "")
        if self.ledger[request.id].state is State.IDLE:
            await self._carry_out(request.id, Trigger.FINISH)
        task = self.ledger[request.id]
        if request.tree and task.head:
            repository = self.engine.service(Workspaces).repository(task)
            if await repository.resolve(f"{task.head}^{{tree}}") != request.tree:
                raise changed_since("you saw its diff")
        if task.state in (State.AWAITING_REVIEW, State.CONFLICT):
            await self._ask_gates(task)
        fields = {"merge_message": message or None, "merge_rule": None}
        return await self._carry_out(task.id, Trigger.MERGE, **fields)

    @handles(api.DiscardTask)
    async def discard(self, request: api.DiscardTask) -> Task:
        return await self._carry_out(request.id, Trigger.DISCARD)

    @handles(api.RestoreTask)
    async def restore(self, request: api.RestoreTask) -> Task:
        return await self._carry_out(request.id, Trigger.RESTORE)

    async def _ask_gates(self, task: Task) -> None:
        for gate in self.engine.service(LandingHooks).before_merge:
            await gate(task)

    async def _carry_out(self, task_id: str, verb: Trigger, **fields: Any) -> Task:
        with self.ledger.change() as change:
            change.ask(task_id, verb, **fields)
        task = await self.ledger.settled(task_id)
        if task.error:
            raise Refusal(f"Task {task_id} is {task.state.replace('_', ' ')}. {task.error}")
        return task
