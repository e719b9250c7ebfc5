"""Keeping a snapshot of every open task's files up to date, for whoever needs to know of edits."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from ..api.review import ChangedFile
from ..api.task import State, Task
from ..engine.engine import Engine
from ..engine.service import Service, notify
from ..errors import Refusal
from ..git import command as git
from ..git.diff import changed_files
from ..lifecycle.transitions import CLOSED, PAUSED
from ..workspaces.service import Workspaces
from ..worktrees.fork import fork_of
from .events import FolderEvents
from .watch import WorktreeWatch

_UNSETTLED = (State.STARTING, State.FINISHING)
_LOOKS_AT_ONCE = 3
# An agent that never stops writing must not keep a core busy with snapshots.
_REST_SECONDS = 0.3
_REST_PER_SECOND_OF_WORK = 3
_LONGEST_REST_SECONDS = 10
log = logging.getLogger(__name__)


class Work(NamedTuple):
    """What a task has done so far. `commit` includes uncommitted edits."""

    commit: str
    tree: str
    fork: str
    files: list[ChangedFile]


class Edits(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.work: dict[str, Work] = {}
        """Of each open task, at most a moment old."""
        self.listeners: list[Callable[[str, Work], Awaitable[None]]] = []
        self.events = FolderEvents()
        self._followed: dict[str, tuple[WorktreeWatch, asyncio.Task[None]]] = {}
        self._looks = asyncio.Semaphore(_LOOKS_AT_ONCE)

    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self.ledger.watchers.append(self._reconsider)
        for task in self.ledger.plan.tasks.values():
            self._reconsider(task, task)

    def close(self) -> None:
        self.events.close()

    async def work_at(self, task: Task, commit: str) -> Work:
        repository = self._workspaces.repository(task)
        tree, fork = await asyncio.gather(
            repository.tree_of(commit), fork_of(repository, task, commit)
        )
        known = self.work.get(task.id)
        if known and (known.tree, known.fork) == (tree, fork):
            return known._replace(commit=commit)
        tree = tree or commit
        return Work(commit, tree, fork, await changed_files(repository, fork, tree))

    def _reconsider(self, old: Task | None, new: Task | None) -> None:
        task = new or old
        assert task
        followed = self._followed.get(task.id)
        if not (new and new.worktree) or new.state in CLOSED or new.serves:
            self.work.pop(task.id, None)
            if followed:
                del self._followed[task.id]
                followed[1].cancel()
                followed[0].close()
        elif not followed:
            if new.state is not State.STARTING:
                watch = WorktreeWatch(self.events, self._workspaces.worktree(new).path)
                self._followed[new.id] = (watch, self.engine.spawn(self._follow(new.id, watch)))
        elif old and (old.start_from != new.start_from or _may_differ_unseen(old, new)):
            followed[0].poke()

    async def _follow(self, task_id: str, watch: WorktreeWatch) -> None:
        while True:
            rest = _REST_SECONDS
            try:
                await watch.changed()
                async with self._looks:
                    began = time.monotonic()
                    await self._look(self.ledger[task_id], watch)
                    rest = max(rest, _REST_PER_SECOND_OF_WORK * (time.monotonic() - began))
            except (Refusal, OSError) as error:
                # Mostly a file that went away under git, and then another event follows.
                log.debug("No snapshot of task %s: %s", task_id, error)
            await asyncio.sleep(min(rest, _LONGEST_REST_SECONDS))

    async def _look(self, task: Task, watch: WorktreeWatch) -> None:
        if task.state in _UNSETTLED:
            return  # what a set-up or a check writes is not yet told from the work
        worktree = self._workspaces.worktree(task)
        kept = f"refs/iwf/{task.id}/latest"
        commit = await (
            worktree.snapshot() if worktree.exists else worktree.repository.resolve(kept)
        )
        if not commit:
            return
        work, known = await self.work_at(task, commit), self.work.get(task.id)
        if known and known.files is work.files:
            return
        # Held by a ref, since `git gc` would otherwise take it from under the listeners.
        await git.run(worktree.repository.path, "update-ref", f"refs/iwf/{task.id}/live", commit)
        if self.ledger[task.id].changed_at != task.changed_at:
            watch.poke()
            return
        self.work[task.id] = work
        counted = self.ledger[task.id].files_changed is not None
        self.ledger.touch(
            task.id,
            files_tree=work.tree,
            files_changed=len(work.files) if work.files or counted else None,
            lines_added=sum(file.added for file in work.files),
            lines_removed=sum(file.removed for file in work.files),
        )
        await notify(self.listeners, task.id, work)


def _may_differ_unseen(old: Task, new: Task) -> bool:
    """A worktree may have been rebuilt, or edited where the system had no watch to spare."""
    return old.state is not new.state and (old.state in _UNSETTLED or new.state in PAUSED)
