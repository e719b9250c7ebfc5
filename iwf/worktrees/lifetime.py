"""A task's worktree: making it, snapshotting it and removing it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from ..agents.service import Agents
from ..api.events import Notice
from ..api.task import State, Task
from ..engine.engine import Engine
from ..engine.service import Service, handles, notify
from ..errors import Refusal
from ..git import command as git
from ..git.diff import changed_files
from ..git.nested import absent_submodules
from ..git.repository import Repository
from ..git.worktree import name_files, snapshot_base
from ..lifecycle.transitions import CLOSED, Effect, Trigger
from ..workspaces.service import Workspaces
from .fork import fork_of
from .setting_up import SettingUp, is_set_up
from .shell import Abandoned, Shell
from .spares import Spares
from .tidying import shelter_nested

NEEDS_WORKTREE = (State.QUEUED, State.STARTING, State.FINISHING)


class Worktrees(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.on_snapshot: list[Callable[[Task, str], Awaitable[None]]] = []
        """A turn's files are kept as this commit."""

    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def turn_of(self, task: Task) -> asyncio.Lock:
        """Held while a task's worktree is made or removed."""
        return self._turns.setdefault(task.id, asyncio.Lock())

    @handles(Effect.PREPARE)
    async def prepare(self, task: Task) -> None:
        """See that the task has its worktree: a new one, or one rebuilt from what was kept."""
        await self.engine.service(Shell).quiet()
        async with self.turn_of(task):
            if (task := self.ledger[task.id]).state not in NEEDS_WORKTREE:
                return
            if is_new := task.start_commit is None:
                await self._create(task)
            elif not self._workspaces.worktree(task).exists:
                await self._rebuild(task)
        await self.engine.host_of(task).catch_up(task, None)
        if task.state is State.STARTING and self.ledger[task.id].changed_at == task.changed_at:
            with suppress(Abandoned):
                await self._make_ready(self.ledger[task.id], is_new)

    async def _make_ready(self, task: Task, is_new: bool) -> None:
        worktree, setting_up = self._workspaces.worktree(task), self.engine.service(SettingUp)
        workspace = self._workspaces.by_name[task.workspace]
        job = self.engine.service(Shell).for_task(workspace, worktree, task)
        if not is_set_up(worktree) or (workspace.copy and not task.turns):
            await setting_up.ensure(job, copy=True)
        first_turn = not (task.turns or task.mending)
        if first_turn and _wanted(task) and await self.take_in(task):
            await setting_up.ensure(job)
        if is_new and (absent := await absent_submodules(worktree.path)):
            text = f"Empty, as in {workspace.path}: the submodule {name_files(absent)}."
            self._tell(task, f"{text} Run git submodule update --init there for later tasks.")

    async def _create(self, task: Task) -> None:
        repository, spares = self._workspaces.repository(task), self.engine.service(Spares)
        (branch, path), (commit, pending) = await asyncio.gather(
            self.engine.host_of(task).free_names(repository, task), self._start(task)
        )
        facts = {"branch": branch, "start_commit": commit}
        try:
            # A set-up made here is of no use to a task that runs elsewhere.
            wasted = task.runs_on and self._workspaces.by_name[task.workspace].setup
            if pending or wasted or not await spares.hand_over(task, **facts):
                # Recorded before anything is made: iwf removes only what it has a record of.
                task = self.record(task, worktree=str(path), **facts)
                await self._workspaces.worktree(task).create(commit, branch, pending)
        except (Refusal, OSError):
            await self._delete_branch(repository, branch)
            self.record(task, branch=None, worktree=None, start_commit=None)
            raise
        finally:
            spares.want(task.workspace, task.base)
        if pending:
            self.record(task, to_merge=[c for c in task.to_merge if c != pending])

    async def _start(self, task: Task) -> tuple[str, str]:
        """The commit to check out, and a snapshot whose files go on top of it, if any."""
        repository = self._workspaces.repository(task)
        if task.from_branch or not (task.start_from or task.to_merge):
            return await repository.tip(task.from_branch or task.base), ""
        first, *_ = await repository.independent(*task.to_merge, *task.start_from)
        if first not in task.to_merge:
            return first, ""
        commit = await snapshot_base(repository, first)
        if commit == first:
            return commit, ""
        await repository.keep(f"{task.id}/latest", first)
        return commit, first

    async def _rebuild(self, task: Task) -> None:
        assert task.branch and task.start_commit
        repository = self._workspaces.repository(task)
        snapshot = await repository.resolve(f"refs/iwf/{task.id}/latest")
        taken_on = snapshot and await snapshot_base(repository, snapshot)
        tip = await repository.find_branch(task.branch)
        commit = tip or taken_on or task.head or task.start_commit
        pending = snapshot if snapshot and taken_on == commit != snapshot else ""
        # An idle agent would stay behind in the folder that is gone.
        await self.engine.service(Agents).stop(task)
        await self._workspaces.worktree(task).create(commit, task.branch, pending)
        self._tell(task, "Its worktree is made again, from the work that was last kept.")

    async def take_in(self, task: Task) -> bool:
        """Merge in the commits that the task is to have. False if it is now in conflict."""
        if not (wanted := _wanted(task)):
            return True
        worktree = self._workspaces.worktree(task)
        clashes = await worktree.unmerged() or await worktree.take_in(wanted)
        with self.ledger.change() as change:
            if clashes:
                error = (
                    f"The work that it takes in clashes in {name_files(clashes)}. "
                    "Resume the task to have its agent resolve that."
                )
                if change.report(task.id, Trigger.CONFLICTED, error=error) and task.mending:
                    change.report(task.id, Trigger.RESUME)
            else:
                left = [commit for commit in change[task.id].to_merge if commit not in wanted]
                change.update(task.id, to_merge=left)
        return not clashes

    @handles(Effect.SNAPSHOT)
    async def snapshot_turn(self, task: Task) -> None:
        if task.step and task.state is State.FINISHING:
            return  # the next step waits, and the commit that follows takes a snapshot anyway
        if task.worktree and (worktree := self._workspaces.worktree(task)).exists:
            snapshot = await worktree.snapshot()
            await worktree.repository.keep(f"{task.id}/turn-{task.turns}", snapshot)
            task = self.record(task, **await self.keep_latest(task, snapshot))
            await notify(self.on_snapshot, task, snapshot)

    @handles(Effect.REMOVE)
    async def remove(self, task: Task) -> None:
        await self.engine.service(Shell).quiet()
        async with self.turn_of(task):
            if not (task := self.ledger[task.id]).branch or task.state not in CLOSED:
                return
            repository = self._workspaces.repository(task)
            if tip := await repository.find_branch(task.branch):
                await repository.keep(f"{task.id}/branch", tip)
                vanished = not self._workspaces.worktree(task).exists
                if vanished and not await repository.contains(f"refs/iwf/{task.id}/latest", tip):
                    await repository.keep(f"{task.id}/latest", tip)
            try:
                await self.put_away(task)
            except OSError as error:
                raise Refusal(
                    f"Its worktree could not be removed: {error}.",
                    "Mend that, then run: iwf workspace reclaim",
                ) from error
            await self._delete_branch(repository, task.branch)

    async def put_away(self, task: Task) -> None:
        """Remove the worktree, once all the work in it is kept elsewhere."""
        worktree = self._workspaces.worktree(task)
        snapshot = await worktree.repository.resolve(f"refs/iwf/{task.id}/latest")
        if worktree.exists:
            snapshot = await worktree.snapshot()
            await worktree.repository.keep(f"{task.id}/latest", snapshot)
            if note := await shelter_nested(worktree, task, snapshot):
                self._tell(task, note)
        unfinished = task.state is State.DISCARDED or not task.head
        if snapshot and unfinished and snapshot != task.head:
            self.record(task, head=snapshot, **await self.keep_latest(task, snapshot))
        await worktree.remove()

    async def _delete_branch(self, repository: Repository, branch: str) -> None:
        async with repository.worktree_lock:
            # Git refuses if the user has checked it out somewhere, and then it is theirs.
            await git.attempt(repository.path, "branch", "-D", branch)

    def _tell(self, task: Task, text: str) -> None:
        self.engine.service(Agents).note(task.id, Notice(text))

    async def keep_latest(self, task: Task, commit: str) -> dict[str, Any]:
        """Hold `commit` as the task's newest work. Returns the fields that describe it."""
        repository = self._workspaces.repository(task)
        await repository.keep(f"{task.id}/latest", commit)
        fork = await fork_of(repository, task, commit)
        # By its tree, under which the answer is mostly known already.
        files = await changed_files(repository, fork, await repository.tree_of(commit) or commit)
        return {
            "fork_commit": fork,
            "files_changed": len(files),
            "lines_added": sum(file.added for file in files),
            "lines_removed": sum(file.removed for file in files),
        }

    def record(self, task: Task, **fields: Any) -> Task:
        with self.ledger.change() as change:
            change.update(task.id, **fields)
        return self.ledger[task.id]


def _wanted(task: Task) -> list[str]:
    """The commits that may have to be merged into the task's worktree."""
    commits = [*task.start_from, *task.to_merge]
    # After a turn, a rewind or a restack may have taken its start out of its history.
    return commits if task.turns or task.to_merge or commits != [task.start_commit] else []
