"""From the end of an agent's work to review: commit, take in what is due, and check."""

from ..agents.mailbox import post
from ..api.task import State, Task
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..git.worktree import name_files
from ..lifecycle.transitions import Effect, Trigger
from ..workspaces.service import Workspaces
from .hooks import LandingHooks, notify
from .worktrees import NEEDS_WORKTREE, Worktrees

_STILL_MENDING = (*NEEDS_WORKTREE, State.RUNNING, State.WAITING, State.RATE_LIMITED)


class Finishing(Service):
    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self._worktrees = self.engine.service(Worktrees)
        self.ledger.rules.append(_return_to_review)

    @handles(Effect.COMMIT)
    async def finish(self, task: Task) -> None:
        if not await self._commit(task):
            return
        hooks = self.engine.service(LandingHooks)
        for gate in hooks.before_review:
            await gate(self.ledger[task.id])
        if self._to_review(task):
            await notify(hooks.on_finished, self.ledger[task.id])

    @handles(Effect.REOPEN)
    async def reopen(self, task: Task) -> None:
        if await self._commit(task):
            self._to_review(task)

    def _to_review(self, task: Task) -> bool:
        with self.ledger.change() as change:
            return change.report(task.id, Trigger.COMMITTED, check_failures=0)

    async def _commit(self, task: Task) -> bool:
        """Returns whether the task is still being finished."""
        if task.state is not State.FINISHING:
            return False
        worktree = self._workspaces.worktree(task)
        # A hook may rewrite files or stash them.
        await worktree.repository.keep(f"{task.id}/latest", await worktree.snapshot())
        await worktree.commit(task.title)
        if not await self._worktrees.take_in(self.ledger[task.id]):
            return False
        (head,) = await worktree.heads()
        summary = await self._worktrees.keep_latest(self.ledger[task.id], head)
        return self._worktrees.record(task, head=head, **summary).state is State.FINISHING

    @handles(Effect.UPDATE)
    async def hand_over_clash(self, task: Task) -> None:
        """Put the conflict markers in the task's files, and ask its agent to resolve them."""
        if task.state not in NEEDS_WORKTREE:
            return
        worktree = self._workspaces.worktree(task)
        await self._worktrees.keep_latest(task, await worktree.snapshot())
        heads = await worktree.heads()
        other = heads[1] if heads[1:] else await worktree.repository.tip(task.base)
        if clashes := await worktree.start_merge(other):
            of_base = await worktree.repository.contains(f"refs/heads/{task.base}", other)
            what = f"{task.base} has moved on and" if of_base else "Other work that you build on"
            text = (
                f"{what} is being merged into your branch. Resolve the "
                f"conflict markers in {name_files(clashes, 100)}, keeping the intent of both sides."
            )
            with self.ledger.change() as change:
                post(change.session, task.id, text, once=f"{task.turns} {other}")


def _return_to_review(change: Change) -> None:
    """A turn that iwf asked for ends in review, unless a person aborts it."""
    for task_id, task in list(change.changed.items()):
        if task is None:
            continue
        if (task_id, Effect.UPDATE) in change.effects:
            change.update(task_id, mending=True)
        elif task.mending:
            if task.state is State.IDLE:
                change.report(task_id, Trigger.FINISH)
            elif task.state not in _STILL_MENDING or (task_id, Effect.INTERRUPT) in change.effects:
                change.update(task_id, mending=False)
