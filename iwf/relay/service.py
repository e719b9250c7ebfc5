"""A done task's worktree goes to the one that follows it, which spares a checkout and a set-up.

It is only a short cut: if it is not taken, or is cut short, the usual effects do the rest.
"""

import asyncio
import logging
import shutil
from pathlib import Path

from ..api.task import State, Task
from ..engine.engine import Engine
from ..engine.ledger import Change
from ..engine.service import Service
from ..errors import Refusal
from ..gates.site import paths_of
from ..git import command as git
from ..git.diff import changed_files
from ..git.worktree import Worktree
from ..landing.hooks import LandingHooks
from ..lifecycle.transitions import CLOSED
from ..teams import lanes
from ..teams.records import DEPLOYER
from ..teams.specs import Specs
from ..workspaces.service import Workspaces
from ..worktrees import provided
from ..worktrees.lifetime import Worktrees
from ..worktrees.provided import Provided
from ..worktrees.setting_up import forget_set_up, is_current

log = logging.getLogger(__name__)


class Relay(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.ledger.rules.append(self._give_back)

    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self._worktrees = self.engine.service(Worktrees)
        # First, so that it comes before the one worktree is removed or the other made.
        self.engine.service(LandingHooks).on_finished.insert(0, self._pass_on)

    async def _pass_on(self, done: Task) -> None:
        if done.state is not State.DONE or not (heir := self._heir(done)):
            return
        old = self._workspaces.worktree(done)
        async with self._worktrees.turn_of(done), self._worktrees.turn_of(heir):
            try:
                is_free = old.exists and not self.ledger[heir.id].branch
                if is_free and not (old.path / ".gitmodules").exists():
                    await self._hand_over(old, done, heir)
            except (Refusal, OSError) as problem:
                log.info("Task %s gets a new worktree instead: %s", heir.id, problem)

    def _heir(self, done: Task) -> Task | None:
        workspace = self._workspaces.by_name[done.workspace]
        for heir in map(self.ledger.__getitem__, sorted(self.ledger.plan.by_state[State.STARTING])):
            follows = (heir.run, heir.spec, heir.start_from) == (done.run, done.spec, [done.head])
            # A deploy ships what is installed, so it installs that itself.
            needs_own = done.runs_on or heir.runs_on or (heir.spec and heir.step == DEPLOYER)
            unfit = (
                done.sandbox or heir.sandbox or (needs_own and (workspace.setup or workspace.copy))
            )
            if follows and not (heir.branch or unfit):
                return heir
        return None

    async def _hand_over(self, old: Worktree, done: Task, heir: Task) -> None:
        beside, kept, heads, (branch, path) = await asyncio.gather(
            provided.beside_commit(old),
            self._provided(old, done),
            old.heads(),
            self.engine.host_of(heir).free_names(old.repository, heir),
        )
        if beside is None or kept is None or heads != [done.head]:
            return
        if kept.builds and await self._changed_source(old, done):
            forget_set_up(old)
        if others := set(beside) - set(kept.paths):
            await asyncio.to_thread(_delete, [old.path / name for name in others])
        if self.ledger[done.id].changed_at != done.changed_at:  # a person has written to it
            return
        # What a set-up made, such as a virtual environment, does not survive a move.
        stays = self._workspaces.by_name[done.workspace].setup
        await (self._lend if stays else self._move)(old, done, heir, branch, path)

    async def _lend(self, old: Worktree, done: Task, heir: Task, branch: str, free: Path) -> None:
        with old.remodelling():
            await _leave_branch(old)
            with self.ledger.change() as change:
                change.update(
                    heir.id, branch=branch, worktree=done.worktree, start_commit=done.head
                )
                change.update(done.id, worktree=str(free), lent_worktree=done.worktree)
            await old.begin_branch(branch)

    async def _move(self, old: Worktree, done: Task, heir: Task, branch: str, free: Path) -> None:
        self._worktrees.record(heir, branch=branch, worktree=str(free), start_commit=done.head)
        with (new := Worktree(old.repository, free)).remodelling():
            await _leave_branch(old)
            async with old.repository.worktree_lock:
                await git.run(old.repository.path, "worktree", "move", old.path, free)
            await new.begin_branch(branch)

    async def _provided(self, old: Worktree, done: Task) -> Provided | None:
        """What may stay in the worktree. None if a new set-up would give something else."""
        workspace = self._workspaces.by_name[done.workspace]
        if not (workspace.setup or workspace.copy):
            return Provided([], False)
        kept, fits = await asyncio.gather(provided.untouched(old), is_current(old, workspace.setup))
        return kept if fits else None

    async def _changed_source(self, old: Worktree, done: Task) -> bool:
        assert done.start_commit and done.head
        changed = paths_of(await changed_files(old.repository, done.start_commit, done.head))
        config = self.engine.service(Specs).charter(done.spec).config if done.spec else None
        return any(not (config and lanes.is_filed(path, config)) for path in changed)

    def _give_back(self, change: Change) -> None:
        """A CLI finds a conversation by its folder, so a task that works again wants its own."""
        for old, task in change.pairs():
            lent = task.lent_worktree
            if not (lent and old and old.state in CLOSED and task.state not in CLOSED):
                continue
            change.update(task.id, lent_worktree=None)
            holders = [key for key in change.plan.tasks if change[key].worktree == lent]
            busy = (change[k].state not in CLOSED or k in self.ledger.pending for k in holders)
            if not (any(busy) or Path(lent).exists()):
                # They swap, as two tasks must never have one folder.
                change.update(task.id, worktree=lent)
                for key in holders:
                    change.update(key, worktree=task.worktree, lent_worktree=lent)


async def _leave_branch(worktree: Worktree) -> None:
    """Git would not delete that branch after a crash that left it checked out here."""
    await git.run(worktree.path, "update-ref", "--no-deref", "HEAD", "HEAD")


def _delete(paths: list[Path]) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
