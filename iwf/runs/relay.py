"""Passing a done step's worktree to the next step, which spares a checkout of every file."""

import asyncio
import logging

from ..api.task import State, Task
from ..engine.engine import Engine
from ..errors import Refusal
from ..git import command as git
from ..git.worktree import Worktree
from ..workspaces.service import Workspaces
from ..worktrees.lifetime import Worktrees

log = logging.getLogger(__name__)


class Relay:
    """Only a short cut: if it is not taken, or is cut short, the usual effects do the rest."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._ledger = engine.ledger

    async def pass_on(self, done: Task) -> None:
        """Called as a task is finished, before its worktree is removed or the next one made."""
        if done.state is not State.DONE:
            return
        workspace = self._engine.service(Workspaces).by_name[done.workspace]
        # What a set-up made, such as a virtual environment, does not survive a move.
        if workspace.setup or workspace.copy or done.sandbox:
            return
        for key in sorted(self._ledger.plan.by_state[State.STARTING]):
            heir = self._ledger[key]
            follows = heir.run == done.run and heir.start_from == [done.head]
            if follows and not (heir.branch or heir.sandbox):
                await self._hand_over(done, heir)
                return

    async def _hand_over(self, done: Task, heir: Task) -> None:
        worktrees = self._engine.service(Worktrees)
        old = self._engine.service(Workspaces).worktree(done)
        async with worktrees.turn_of(done), worktrees.turn_of(heir):
            if self._ledger[heir.id].branch or not old.exists:
                return
            try:
                await self._move(old, done, heir)
            except (Refusal, OSError) as problem:
                log.info("Task %s gets a new worktree instead: %s", heir.id, problem)

    async def _move(self, old: Worktree, done: Task, heir: Task) -> None:
        repository = old.repository
        # Anything but ignored files would be work that is not kept yet.
        listing = ("status", "--porcelain", "-z", "--ignored=matching", "--untracked-files=normal")
        status, heads, (branch, path) = await asyncio.gather(
            git.run(old.path, *listing, env={"GIT_OPTIONAL_LOCKS": "1"}),  # refreshes the index
            old.heads(),
            self._engine.host_of(heir).free_names(repository, heir),
        )
        if heads != [done.head] or any(not entry.startswith("!!") for entry in status.names):
            return
        if (old.path / ".gitmodules").exists():
            return
        if status.names:
            await git.run(old.path, "clean", "-qffdX")
        new = Worktree(repository, path)
        facts = {"branch": branch, "worktree": str(path), "start_commit": done.head}
        self._engine.service(Worktrees).record(heir, **facts)
        with new.remodelling():
            async with repository.worktree_lock:
                await git.run(repository.path, "worktree", "move", old.path, path)
            await new.begin_branch(branch)
