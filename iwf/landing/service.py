"""What a person, a rule or another service can ask for to end a task's work."""

import asyncio
from collections.abc import Awaitable, Sequence
from typing import Any

import networkx as nx

from ..api import landing as api
from ..api.task import State, Task
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal
from ..lifecycle.transitions import PAUSED, Trigger, move_for, wrong_state
from ..workspaces.service import Workspaces
from . import finishing  # noqa: F401 - the engine finds a service once it is imported
from .batch import changed_since
from .checks import Checks, failure_in
from .history import History, merge_of
from .hooks import LandingHooks
from .queue import MergeQueue, commit_message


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
        merge = merge_of(change[task_id], kind="elsewhere", commit=commit, rule=how)
        self.engine.service(History).record(change, merge)

    @handles(api.FinishTask)
    async def finish(self, request: api.FinishTask) -> Task:
        task = await self._carry_out(request.id, Trigger.FINISH)
        if task.mending and (failed := failure_in(task.checks)):
            raise Refusal(
                f"The check {self.engine.service(Checks).explain(failed)}",
                f"Task {task.id} has gone back to its agent, and returns to review by itself.",
            )
        return task

    @handles(api.MergeTask)
    async def merge(self, request: api.MergeTask) -> Task:
        message = commit_message(request.message)
        task = await self._finished(request.id)
        if request.tree and task.head:
            repository = self.engine.service(Workspaces).repository(task)
            if await repository.tree_of(task.head) != request.tree:
                raise changed_since("you saw its diff")
        await self._enqueue(task, merge_message=message, squash=request.squash)
        return await self.ledger.outcome(task.id)

    @handles(api.MergeTasks)
    async def merge_many(self, request: api.MergeTasks) -> list[Task]:
        plan = self.ledger.plan
        # A task has more ancestors than any of its own, so this puts predecessors first.
        ids = sorted(
            dict.fromkeys(plan[key].id for key in request.ids),
            key=lambda key: len(nx.ancestors(plan.graph, key) & set(request.ids)),
        )
        left_out: dict[str, Refusal] = {}

        async def trying(task_id: str, step: Awaitable[object]) -> None:
            try:
                await step
            except Refusal as refusal:
                left_out[task_id] = refusal

        async def enqueue(task: Task) -> None:
            if request.heads.get(task.id, task.head) != task.head:
                raise changed_since("you chose it")
            await self._enqueue(task, merge_message=None, squash=request.squash)

        await asyncio.gather(*(trying(key, self._finished(key)) for key in ids))
        with self.engine.service(MergeQueue).gathering():
            for key in ids:
                if key not in left_out:
                    await trying(key, enqueue(plan[key]))
        if request.wait:
            queued = (key for key in ids if key not in left_out)
            await asyncio.gather(*(trying(key, self.ledger.outcome(key)) for key in queued))
        if left_out:
            verb = "merged" if request.wait else "queued"
            reasons = (f"{key} “{plan[key].title}”: {why}" for key, why in left_out.items())
            done = f"{len(ids) - len(left_out)} of {len(ids)} tasks were {verb}. These were not:"
            raise Refusal("\n\n".join([done, *reasons]))
        return [plan.show(key) for key in ids]

    async def _finished(self, task_id: str) -> Task:
        if self.ledger[task_id].state is State.IDLE:
            return await self.finish(api.FinishTask(task_id))
        return self.ledger[task_id]

    async def _enqueue(self, task: Task, **fields: Any) -> None:
        if move_for(task, Trigger.MERGE):
            worktree = self.engine.service(Workspaces).worktree(task)
            if not task.head or (worktree.exists and worktree.merging):
                raise Refusal(
                    f"Task {task.id} has a clash that is not resolved yet.",
                    "Resume it, or resolve the markers yourself and finish it.",
                )
            await self._ask_gates(task)
        with self.ledger.change() as change:
            if change[task.id].head != task.head:
                raise changed_since("you chose it")
            change.ask(task.id, Trigger.MERGE, merge_rule=None, **fields)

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
        return await self.ledger.outcome(task_id)
