"""The two ends of a task's diff: for all of its work, or for a turn."""

import asyncio
import shutil
import tempfile
from pathlib import Path

from ..api.task import Task
from ..errors import Refusal, missing
from ..git import command as git
from ..git.ignoring import ignored_among
from ..git.repository import Repository
from ..git.worktree import Worktree
from ..lifecycle.transitions import CLOSED, IN_TURN
from ..worktrees.fork import fork_of


class LiveTree:
    """Turns a worktree's files into a tree, again and again, through an index of its own.

    Git's lock on the real one is never taken, and a large new file is read only once.
    """

    def __init__(self, worktree: Worktree, place: Path) -> None:
        self._worktree = worktree
        place.mkdir(exist_ok=True)
        self._scratch = tempfile.TemporaryDirectory(dir=place)
        self._real: Path | None = None
        self._copied: tuple[int, int, int] | None = None
        self._staged = ""
        self._turn = asyncio.Lock()

    async def read(self) -> str:
        # A reader that gives up must not leave git at work on the index for the next one.
        return await asyncio.shield(self._read())

    async def _read(self) -> str:
        folder, index = self._worktree.path, Path(self._scratch.name, "index")
        async with self._turn:
            if self._real is None:
                self._real = (
                    folder / (await git.run(folder, "rev-parse", "--git-path", "index")).text
                )
            status = self._real.stat()
            version = status.st_ino, status.st_mtime_ns, self._worktree.placed.version
            env = {"GIT_INDEX_FILE": str(index)}
            if self._copied != version or not index.exists() or await self._has_strayed(env):
                index.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # it may be tidied away
                shutil.copy2(self._real, index)
                self._copied = None
                if (staged := await git.attempt(folder, "write-tree", env=env)).ok:
                    self._copied, self._staged = version, staged.text
            await self._worktree.stage(env)
            return (await git.run(folder, "write-tree", env=env)).text

    async def _has_strayed(self, env: dict[str, str]) -> bool:
        """Whether a file that only one of the two indexes has is ignored by now."""
        folder = self._worktree.path
        compare = ("diff-index", "--cached", "-z", "--name-only", "--diff-filter=AD", self._staged)
        if not (differing := await git.attempt(folder, *compare, env=env)).ok:
            return True
        return bool(await ignored_among(folder, differing.paths, "--no-index"))

    def __del__(self) -> None:
        self._scratch.cleanup()


async def whole(task: Task, worktree: Worktree, live: LiveTree) -> tuple[str, str]:
    """The commit that the task's work is compared with, and the tree of that work."""
    assert task.start_commit
    repository = worktree.repository

    async def fork() -> str:
        return await fork_of(repository, task, *await worktree.heads())

    if task.state not in CLOSED and worktree.exists:
        return await asyncio.gather(fork(), live.read())
    kept = task.head if task.head and task.state in CLOSED else f"refs/iwf/{task.id}/latest"
    trees = [await repository.tree_of(c) for c in (kept, task.start_commit)]
    if not any(trees):
        raise Refusal(f"{repository.path} no longer has this work.", "Put the repository back.")
    return task.fork_commit or task.start_commit, next(filter(None, trees))


def last_turn(task: Task) -> int:
    return max(task.turns + (task.state in IN_TURN), 1)


async def of_turn(task: Task, repository: Repository, turn: int, now: str) -> tuple[str, str]:
    """The snapshots before and after a turn. The last turn reaches to the tree `now`."""
    assert task.start_commit
    if turn > (last := last_turn(task)):
        raise missing(f"Task {task.id} has no turn {turn}.", f"Its last turn is {last}.")
    kept = {0: task.start_commit} | await repository.turns_of(task.id)
    before = kept[max(number for number in kept if number < turn)]
    if turn == last:
        return before, now
    if turn not in kept:
        raise missing(f"No snapshot of turn {turn} was kept.", "Choose another turn.")
    return before, await repository.tree_of(kept[turn]) or kept[turn]
