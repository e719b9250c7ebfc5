"""From the end of an agent's work to review: commit, take in what is due, and check."""

from contextlib import suppress
from typing import Any

from ..agents.mailbox import post
from ..agents.service import Agents
from ..api.check import CheckResult
from ..api.events import Notice
from ..api.task import State, Task
from ..api.workspace import Workspace
from ..engine.ledger import Change
from ..engine.service import Service, handles, notify
from ..errors import Refusal
from ..git import command as git
from ..git.worktree import Worktree, name_files
from ..lifecycle.transitions import Effect, Trigger
from ..workspaces.service import Workspaces
from ..worktrees import traces
from ..worktrees.lifetime import NEEDS_WORKTREE, Worktrees
from ..worktrees.shell import Abandoned, Shell
from ..worktrees.tidying import tidy_for_commit
from .checks import Checks, commands_for, explanation, failure_in
from .hooks import LandingHooks

_STILL_MENDING = (*NEEDS_WORKTREE, State.RUNNING, State.WAITING, State.RATE_LIMITED)


class Finishing(Service):
    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self._worktrees = self.engine.service(Worktrees)
        self.ledger.rules += [_hand_over_failure, _return_to_review]

    @handles(Effect.COMMIT)
    async def finish(self, task: Task) -> None:
        with suppress(Abandoned):
            hooks = self.engine.service(LandingHooks)
            for prepare in hooks.before_commit if task.state is State.FINISHING else ():
                await prepare(task)
            if await self._commit(task) and await self._check(task):
                for gate in hooks.before_review:
                    await gate(self.ledger[task.id])
                if self._report(task, Trigger.COMMITTED, check_failures=0):
                    await notify(hooks.on_finished, self.ledger[task.id])

    @handles(Effect.REOPEN)
    async def reopen(self, task: Task) -> None:
        if await self._commit(task):
            self._report(task, Trigger.COMMITTED)

    def _report(self, task: Task, trigger: Trigger, **fields: Any) -> bool:
        """Unless the task was aborted meanwhile, and perhaps finished anew."""
        with self.ledger.change() as change:
            same = change[task.id].changed_at == task.changed_at
            return same and change.report(task.id, trigger, **fields)

    async def _commit(self, task: Task) -> bool:
        """Returns whether the task is still being finished."""
        if task.state is not State.FINISHING:
            return False
        worktree = self._workspaces.worktree(task)
        await traces.end(worktree)
        if task.run and task.step and await _untouched(worktree, task):
            same = {"head": task.start_commit, "fork_commit": task.start_commit}
            now = self._worktrees.record(
                task, **same, files_changed=0, lines_added=0, lines_removed=0
            )
            return now.changed_at == task.changed_at
        # A hook may rewrite files or stash them.
        await worktree.repository.keep(f"{task.id}/latest", await worktree.snapshot())
        await tidy_for_commit(worktree, task)
        head = await worktree.commit(task.title)
        if task.to_merge or await worktree.repository.independent(head, *task.start_from) != [head]:
            if not await self._worktrees.take_in(self.ledger[task.id]):
                return False
            (head,) = await worktree.heads()
        summary = await self._worktrees.keep_latest(self.ledger[task.id], head)
        await traces.note_placed_files_in_history(worktree, task, summary["fork_commit"])
        now = self._worktrees.record(task, head=head, **summary)
        return now.changed_at == task.changed_at

    async def _check(self, task: Task, again: bool = False) -> bool:
        """Returns whether the checks pass. If not, the task has gone to its agent or has failed."""
        workspace = self._workspaces.by_name[task.workspace]
        worktree = self._workspaces.worktree(task)
        now = self.ledger[task.id]
        if not (commands := commands_for(workspace, [now])) and not now.checks:
            return True
        assert now.head
        job = self.engine.service(Shell).for_task(workspace, worktree, task)
        try:
            results = await self.engine.service(Checks).run(job, now.head, commands)
        finally:
            changed = await self._after_checks(task, undo=again)
        self._worktrees.record(task, checks=results)
        if changed and not again:
            # A formatter's edits, or a person's: either way they are work, and not yet checked.
            return await self._commit(task) and await self._check(task, again=True)
        if failed := failure_in(results):
            self._fail(task, failed, workspace)
        return not failed

    async def _after_checks(self, task: Task, undo: bool) -> bool:
        """Keep what the checks left out of the work. Returns whether tracked files changed."""
        worktree, ref = self._workspaces.worktree(task), f"{task.id}/after-check"
        if not traces.begun(worktree):
            return False
        await worktree.repository.keep(ref, await worktree.snapshot())
        made, changed = await traces.end(worktree)
        if undo:
            await traces.put_back(worktree, changed)
        if left_out := made + changed * undo:
            text = f"Left out, as made during the check: {name_files(left_out)}."
            self.engine.service(Agents).note(task.id, Notice(f"{text} See refs/iwf/{ref}."))
        return bool(changed)

    def _fail(self, task: Task, failed: CheckResult, workspace: Workspace) -> None:
        allowed = workspace.check_retries if task.check_retries is None else task.check_retries
        if task.check_failures < allowed:
            used = task.check_failures + 1
            self._report(task, Trigger.CHECK_FAILED, check_failures=used, mending=True)
            return
        cause = f"The check {self.engine.service(Checks).explain(failed)}"
        remedy = "Resume the task to have its agent try again, or mend it yourself and finish."
        error = str(Refusal(cause, remedy))
        self._report(task, Trigger.FAILED, check_failures=0, error=error, cause="check")

    @handles(Effect.UPDATE)
    async def hand_over_clash(self, task: Task) -> None:
        """Put the conflict markers in the task's files, and ask its agent to resolve them."""
        if task.state not in NEEDS_WORKTREE or task.unresolved:  # a restack has done that
            return
        worktree = self._workspaces.worktree(task)
        await self._worktrees.keep_latest(task, await worktree.snapshot())
        heads = await worktree.heads()
        other = heads[1] if heads[1:] else await worktree.repository.tip(task.base)
        # By its name, which the conflict markers then show.
        if clashes := await worktree.start_merge(other if heads[1:] else f"refs/heads/{task.base}"):
            of_base = await worktree.repository.contains(f"refs/heads/{task.base}", other)
            what = f"{task.base} has moved on and" if of_base else "Other work that you build on"
            text = (
                f"{what} is being merged into your branch. Resolve the "
                f"conflict markers in {name_files(clashes, 100)}, keeping the intent of both sides."
            )
            with self.ledger.change() as change:
                post(change.session, task.id, text, once=f"{task.turns} {other}")


async def _untouched(worktree: Worktree, task: Task) -> bool:
    """Many steps of a workflow only read. One look spares them the work of a commit."""
    if task.start_from != [task.start_commit] or task.to_merge or task.head or task.turns > 1:
        return False
    look = ("status", "--porcelain=v2", "--branch", "-z", "-unormal", "--ignore-submodules=none")
    entries = (await git.run(worktree.path, *look)).names
    return f"# branch.oid {task.start_commit}" in entries and all(e[0] == "#" for e in entries)


def _return_to_review(change: Change) -> None:
    """A turn that iwf asked for ends in review, unless a person aborts it."""
    for _, task in change.pairs():
        if (task.id, Effect.UPDATE) in change.effects:
            change.update(task.id, mending=True)
        elif task.mending:
            if task.state is State.IDLE:
                change.report(task.id, Trigger.FINISH)
            elif task.state not in _STILL_MENDING or (task.id, Effect.INTERRUPT) in change.effects:
                change.update(task.id, mending=False)


def _hand_over_failure(change: Change) -> None:
    """Whoever sends a task back to its agent after a failed check, the agent learns why."""
    for old, task in change.pairs():
        if not (old and task.state is State.QUEUED):
            continue
        just_failed = old.state is State.FINISHING or old.cause == "check"
        if just_failed and (failed := failure_in(task.checks)) and failed.commit == task.head:
            said = explanation(change.session, failed, 200, 20_000)
            problem, _, printed = said.partition("\n")
            text = (
                f"The check {problem}\n````\n{printed}\n````\n"
                "Mend the cause, without weakening the check. It runs again when you are done."
            )
            post(change.session, task.id, text, once=f"check {failed.run}")
            change.update(task.id, mending=True)
