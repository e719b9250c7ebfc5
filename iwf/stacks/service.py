"""Keeping a stacked task on top of exactly the work that it should be on.

New work below is merged in when the task is finished. Work below that was discarded or rewound
must leave the history too, so then the task's own commits are replayed on what remains.
"""

from hashlib import sha256
from typing import Any

from msgspec.structs import replace

from ..agents.mailbox import post
from ..api.task import State, Task
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal
from ..git import command as git
from ..git.rewrite import refuse_over_ignored, set_files
from ..git.worktree import name_files
from ..landing.hooks import LandingHooks
from ..lifecycle.plan import Revision
from ..lifecycle.transitions import Effect, Trigger
from ..workspaces.service import Workspaces
from ..worktrees.fork import fork_of
from ..worktrees.lifetime import Worktrees
from ..worktrees.tidying import tidy_for_commit
from .below import tasks_above, wanted_below
from .replay import join, replay
from .rescue import brief_rescuers

_LANDED = (State.MERGING, State.MERGED)


class Stacks(Service):
    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self.ledger.rules.append(self.follow)
        self.ledger.watchers.append(self._announce)
        self.engine.service(LandingHooks).before_merge.append(self._refuse_out_of_turn)

    def follow(self, change: Change) -> None:
        """Give tasks that are about to start their footing, and restack those in review."""
        brief_rescuers(change)
        changed = [key for key, task in change.changed.items() if task]
        for task_id in {*changed, *(key for c in changed for key in tasks_above(change, c))}:
            task = change[task_id]
            if not (task.stacked_on or "ready" in task.after.values()):
                continue
            wanted = wanted_below(change, task)
            about_to_start = task.state is State.QUEUED and not task.start_commit
            dropped = (
                change[k].state is State.DISCARDED for k in task.after if k in task.stacked_on
            )
            if about_to_start and any(dropped):
                change.report(task_id, Trigger.ABORT, **_footing(task, {}))
            elif about_to_start:
                below = (change[key] for key in task.after if wanted)
                merges = [other.merge_commit for other in below if other.merge_commit]
                to_merge = list(dict.fromkeys([*task.to_merge, *merges]))
                change.update(task_id, to_merge=to_merge, **_footing(task, wanted))
            elif task.state is State.AWAITING_REVIEW and wanted != task.stacked_on:
                change.report(task_id, Trigger.FINISH)

    def _announce(self, old: Task | None, new: Task | None) -> None:
        if old and new and old.state is not new.state and self.ledger.plan.graph.succ[new.id]:
            self.engine.changes.publish("stacks")

    async def footing_in(self, task: Task, commit: str) -> list[str]:
        """The work of other tasks, past or present, that a commit of this task is on top of."""
        if not task.ever_stacked_on:
            return []
        args = ("merge-base", "--all", commit, *task.ever_stacked_on)
        return (await git.attempt(self._workspaces.repository(task).path, *args)).text.split()

    @handles(Effect.RESTACK)
    async def restack(self, task: Task) -> None:
        if task.state is not State.FINISHING or not task.ever_stacked_on:
            return
        worktree = self._workspaces.worktree(task)
        worktree.refuse_markers(task.unresolved)
        wanted = wanted_below(Revision(self.ledger.plan, 0), task)
        # Named after this very finish, so that one cut short starts again from the same files.
        finish = sha256(repr((task.changed_at, task.stacked_on)).encode()).hexdigest()[:10]
        name = f"{task.id}/before-restack-{finish}"
        begun = await worktree.repository.resolve(f"refs/iwf/{name}")
        before = begun or await worktree.snapshot()
        if await self._carries_dropped_work(task, before, wanted):
            if not begun:
                await tidy_for_commit(worktree, task)
                worktree.refuse_markers(await worktree.unmerged())
                await worktree.repository.keep(name, before)
            await self._move(task, before, wanted)
        else:
            with self.ledger.change() as change:
                change.update(task.id, unresolved=[], **_footing(task, wanted))

    async def _carries_dropped_work(self, task: Task, commit: str, wanted: dict[str, str]) -> bool:
        if not (footing := await self.footing_in(task, commit)):
            return False
        args = ("rev-list", "-1", *footing, "--not", f"refs/heads/{task.base}", *wanted.values())
        return bool((await git.run(self._workspaces.repository(task).path, *args, "--")).text)

    async def _move(self, task: Task, before: str, wanted: dict[str, str]) -> None:
        worktree = self._workspaces.worktree(task)
        repository = worktree.repository
        assert task.branch
        tip = await repository.tip(task.base)
        pending = {
            k: head for k, head in wanted.items() if self.ledger[k].state is not State.MERGED
        }
        base = (
            await repository.fork_point(task.base, before) if pending and pending == wanted else tip
        )
        new = await join(repository, [*pending.values(), base or tip])
        old = await fork_of(repository, replace(task, start_from=task.ever_stacked_on), before)
        moved = await replay(repository, before, old, new)
        await refuse_over_ignored(worktree, await worktree.snapshot(), moved.tree)
        await set_files(worktree, task.branch, [moved.head], moved.tree)
        for path in moved.clashes:
            # Git keeps the edited copy of a file whose making was dropped, that work included.
            if not await repository.resolve(f"{new}:{path}"):
                await git.run(worktree.path, "rm", "-qf", "--ignore-unmatch", f":(literal){path}")
        footing = _footing(task, pending) | {"unresolved": moved.clashes}
        worktrees = self.engine.service(Worktrees)
        footing |= await worktrees.keep_latest(replace(task, **footing), await worktree.snapshot())
        with self.ledger.change() as change:
            change.update(task.id, **footing)
            if moved.clashes:
                _hand_over(change, task, moved.clashes, f"git diff {old} {before}")

    async def _refuse_out_of_turn(self, task: Task) -> None:
        if task.unresolved:
            raise Refusal(
                f"Task {task.id} has unresolved clashes in {name_files(task.unresolved)}.",
                "Resume it to have its agent resolve them.",
            )
        if not (task.ever_stacked_on and task.head):
            return
        wanted = wanted_below(Revision(self.ledger.plan, 0), task)
        for below in map(self.ledger.__getitem__, wanted):
            if below.state not in _LANDED:
                raise Refusal(
                    f"Task {task.id} is stacked on “{below.title}”, which has not landed.",
                    f"Merge that first: iwf task merge {below.id}",
                )
        if wanted != task.stacked_on or await self._carries_dropped_work(task, task.head, wanted):
            raise Refusal(
                f"The work that task {task.id} is stacked on has changed.",
                "Finish it again to restack it, read the new diff, then merge.",
            )


def _footing(task: Task, heads: dict[str, str]) -> dict[str, Any]:
    return {
        "stacked_on": heads,
        "start_from": list(heads.values()),
        "ever_stacked_on": list(dict.fromkeys([*task.ever_stacked_on, *heads.values()])),
    }


def _hand_over(change: Change, task: Task, clashes: list[str], own_changes: str) -> None:
    """Nobody asked for this restack, so no agent is started, and paid for, until somebody does."""
    error = (
        f"Work that it was stacked on is gone, and its own changes to {name_files(clashes)} "
        "depended on that. Resume the task to have its agent redo them."
    )
    change.report(task.id, Trigger.CONFLICTED, error=error)
    text = (
        "Work that you built on was dropped, and has been taken out of your branch. Your changes "
        f"to {name_files(clashes, 100)} depended on it: those files now have conflict markers or "
        "are gone. Redo your changes without bringing the dropped work back. To see what you had "
        f"done, run: {own_changes}"
    )
    post(change.session, task.id, text, once=own_changes)
