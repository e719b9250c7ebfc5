"""A spare worktree for each workspace in use, checked out and set up before a task needs it.

It is made at its final path, since moving a worktree breaks virtual environments.
"""

import asyncio
import logging
import secrets
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path

from sqlalchemy import Delete
from sqlmodel import col, delete, select

from ..agents.service import Agents
from ..api import events
from ..api.task import State, Task
from ..api.workspace import Workspace
from ..engine.engine import Engine
from ..engine.service import Service
from ..errors import Refusal
from ..git import command as git
from ..git.repository import Repository
from ..git.worktree import Worktree
from ..host.watch import FileWatcher
from ..workspaces.service import Workspaces
from .setting_up import SettingUp, forget_set_up
from .shell import Abandoned, Job, Shell, tail
from .tables import SpareRow

# Lets a burst of starts, merges or commits pass first.
_CALM_SECONDS = 0.5
log = logging.getLogger(__name__)


class Spares(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        with engine.database.transaction() as session:
            self.rows = {row.workspace: row for row in session.exec(select(SpareRow))}
        self._wanted: dict[str, str | None] = {}
        """The workspaces whose spare is to be looked at, and for which base."""
        self._workers: set[str] = set()
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._unwanted: set[str] = set()
        self._watcher = FileWatcher()
        self._watches: dict[str, int] = {}

    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self._workspaces.on_saved.append(lambda workspace: self.want(workspace.name))
        self._workspaces.on_removing.append(self.drop)
        for name in self.rows:
            self.want(name)

    def close(self) -> None:
        self._watcher.close()

    def want(self, name: str, base: str | None = None) -> None:
        """See, before long, that the workspace has a spare at the tip of `base`."""
        self._wanted[name] = base or self._wanted.get(name)
        if name not in self._workers:
            self._workers.add(name)
            self.engine.spawn(self._work(name))

    async def hand_over(self, task: Task, branch: str, start_commit: str) -> bool:
        """Make the spare the task's worktree, if one is ready."""
        workspace, row = self._workspaces.by_name[task.workspace], self.rows.get(task.workspace)
        if not (row and row.ready_at and _usable(worktree := self._worktree(row))):
            return False
        fits = (row.ready_at, row.setup) == (start_commit, workspace.setup)
        if not fits:
            forget_set_up(worktree)
        with worktree.remodelling():
            with self.ledger.change() as change:
                change.session.exec(_deletion(row))
                change.update(task.id, worktree=row.path, branch=branch, start_commit=start_commit)
            del self.rows[row.workspace]
            try:
                if row.ready_at != start_commit:
                    await worktree.move_to(start_commit)
                await worktree.begin_branch(branch)
            except Refusal:
                await worktree.remove()
                raise
        if fits and row.setup:
            lines = map(events.Output, row.output.splitlines())
            notice = events.Notice(f"Set up ahead of time: {row.setup}")
            self.engine.service(Agents).note(task.id, notice, *lines)
        return True

    async def drop(self, workspace: Workspace) -> None:
        """Remove the spare. The next task that starts brings it back."""
        name = workspace.name
        self._wanted.pop(name, None)
        self._unwanted.add(name)
        self.engine.changes.notify()
        try:
            async with self._turns[name]:
                await self._remove(name)
        finally:
            self._unwanted.discard(name)

    async def _work(self, name: str) -> None:
        def calm() -> bool:
            starting = self.ledger.plan.by_state[State.STARTING]
            return all(self.ledger[key].workspace != name for key in starting)

        try:
            await self.engine.service(Shell).quiet()
            while name in self._wanted:
                await asyncio.sleep(_CALM_SECONDS)
                await self.engine.changes.until(calm)
                async with self._turns[name]:
                    if name in self._wanted:
                        await self._look_after(name, self._wanted.pop(name))
        finally:
            self._workers.remove(name)

    async def _look_after(self, name: str, base: str | None) -> None:
        try:
            workspace = self._workspaces.by_name.get(name)
            if workspace and workspace.spare:
                await self._refresh(workspace, base)
            else:
                await self._remove(name)
        except (Refusal, OSError, Abandoned) as problem:
            # A task then makes its own worktree, and shows the problem if it is still there.
            log.info("No spare worktree for %s: %s", name, problem)

    async def _refresh(self, workspace: Workspace, base: str | None) -> None:
        repository, name = Repository(workspace.path), workspace.name
        known = self.rows.get(name)
        base = base or (known.base if known else next(iter(await repository.branches()), ""))
        await self._watch(repository, name, base)
        tip = await repository.tip(base)
        folder = self.engine.settings.worktrees / name / f"tree-{secrets.token_hex(4)}"
        row = self.rows.get(name) or SpareRow(workspace=name, path=str(folder), base=base)
        worktree = self._worktree(row)
        is_current = (row.ready_at, row.setup, row.base) == (tip, workspace.setup, base)
        if is_current and _usable(worktree):
            return
        row.base, row.ready_at = base, None
        self._save(row)
        like = self._likely_task(workspace, base)
        job = Job(workspace, worktree, wanted=lambda: name not in self._unwanted, like=like)
        with self.engine.host_of(like).confining(like, worktree.path):
            await worktree.reset(tip)
            forget_set_up(worktree)
            output = await self.engine.service(SettingUp).ensure(job)
            await git.attempt(worktree.path, "update-index", "-q", "--refresh")
        row.ready_at, row.setup, row.output = tip, workspace.setup, tail(output, 200, 20_000)
        self._save(row)

    def _likely_task(self, workspace: Workspace, base: str) -> Task:
        """Where sandboxed agents work, their merged code must not get outside through a spare."""
        tasks = (task for task in self.ledger.plan.tasks.values() if task.sandbox)
        sandbox = workspace.limits.sandbox or any(t.workspace == workspace.name for t in tasks)
        return Task(id="spare", title="", workspace=workspace.name, base=base, sandbox=sandbox)

    async def _watch(self, repository: Repository, name: str, base: str) -> None:
        """The branch's log grows whenever it moves, whoever moves it."""
        args = ("rev-parse", "--git-path", f"logs/refs/heads/{base}")
        file = repository.path / (await git.run(repository.path, *args)).text
        self._unwatch(name)
        with suppress(FileNotFoundError):
            self._watches[name] = self._watcher.watch(file, partial(self.want, name))

    def _unwatch(self, name: str) -> None:
        with suppress(KeyError, OSError):  # the kernel drops the watch on a replaced file
            self._watcher.forget(self._watches.pop(name))

    async def _remove(self, name: str) -> None:
        self._unwatch(name)
        if row := self.rows.get(name):
            row.ready_at = None
            await self._worktree(row).remove()
            with self.engine.database.transaction() as session:
                session.exec(_deletion(row))
            del self.rows[name]

    def _save(self, row: SpareRow) -> None:
        with self.engine.database.transaction() as session:
            session.merge(row)
        self.rows[row.workspace] = row

    def _worktree(self, row: SpareRow) -> Worktree:
        return Worktree(Repository(self._workspaces.by_name[row.workspace].path), Path(row.path))


def _usable(worktree: Worktree) -> bool:
    """Git forgets a worktree when the repository is cloned anew at the same path."""
    return worktree.exists and worktree.git_folder.is_dir()


def _deletion(row: SpareRow) -> Delete:
    return delete(SpareRow).where(col(SpareRow.workspace) == row.workspace)
