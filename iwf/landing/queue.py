"""The merge queue."""

import asyncio
from collections import defaultdict

from ..api.task import State, Task
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal
from ..git.merge import Conflict, land
from ..lifecycle.transitions import Effect, Trigger
from ..workspaces.service import Workspaces
from .fork import fork_of
from .hooks import LandingHooks


def changed_since(when: str) -> Refusal:
    return Refusal(
        f"The task's files have changed since {when}.",
        "Finish it again, read the new diff, then merge.",
    )


class MergeQueue(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._merge_turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @handles(Effect.MERGE)
    async def land_on_base(self, task: Task) -> None:
        if task.state is not State.MERGING:
            return
        assert task.head
        workspaces = self.engine.service(Workspaces)
        bench = workspaces.merge_worktree(workspaces.by_name[task.workspace])
        repository, worktree = bench.repository, workspaces.worktree(task)
        async with self._merge_turns[task.workspace]:
            for gate in self.engine.service(LandingHooks).before_merge:
                await gate(task)
            finished = await repository.resolve(f"{task.head}^{{tree}}")
            if worktree.exists and await worktree.tree() != finished:
                raise changed_since("it was finished")
            fork: str | None = await fork_of(repository, task, task.head)
            try:
                message = task.merge_message or f"Merge: {task.title}"
                merge = await land(bench, task.base, task.head, message)
            except Conflict as conflict:
                with self.ledger.change() as change:
                    change.report(task.id, Trigger.CONFLICTED, error=str(conflict))
                return
            # Once the base has the work, git can no longer say where the work began.
            fork = task.fork_commit if fork == task.head else fork
            with self.ledger.change() as change:
                change.report(task.id, Trigger.MERGED, merge_commit=merge, fork_commit=fork)
