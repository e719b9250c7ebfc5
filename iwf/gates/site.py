"""Where gates run: a task's worktree under the engine, or any checkout without it."""

import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..api.gates import GateResult
from ..api.review import ChangedFile
from ..git import command as git
from ..git.diff import changed_files
from ..git.placed import listed
from ..git.worktree import FROM_INPUT, Worktree
from ..project.config import ProjectConfig

_SHOWN_CHARACTERS = 6000


class Ran(NamedTuple):
    problem: str | None
    """How it went wrong, such as `exited with code 1`."""
    output: str

    def result(self, gate: str, line: str) -> GateResult:
        if not self.problem:
            return GateResult(gate, True, line)
        shown = self.output[-_SHOWN_CHARACTERS:].strip()
        return GateResult(gate, False, f"{line} {self.problem}", shown)


@dataclass
class Site:
    config: ProjectConfig
    worktree: Worktree
    refs: str
    """Where its backups are kept."""
    run: Callable[[str], Awaitable[Ran]]

    async def changes(self, old: str, new: str) -> list[ChangedFile]:
        return await changed_files(self.worktree.repository, old, new)

    async def keep(self, name: str, commit: str) -> None:
        args = ("update-ref", "--create-reflog", f"{self.refs}/{name}", commit)
        await git.run(self.worktree.repository.path, *args)

    async def put_back(self, old: str, only: Callable[[str], bool] = lambda _: True) -> str:
        """Make files what they were in `old`. Returns a commit that keeps what they were now."""
        now = await self.worktree.snapshot()
        await self.keep("undone", now)
        if paths := list(filter(only, paths_of(await self.changes(old, now)))):
            with tempfile.TemporaryDirectory(prefix="iwf-") as scratch:
                # In an index of its own, untracked files count too, and the user's is untouched.
                env, root = {"GIT_INDEX_FILE": f"{scratch}/index"}, self.worktree.path
                await git.run(root, "read-tree", now, env=env)
                restore = ("restore", f"--source={old}", "--worktree", *FROM_INPUT)
                await git.run(root, *restore, env=env, stdin=listed(paths))
        return now


def paths_of(files: list[ChangedFile]) -> list[str]:
    return [path for file in files for path in (file.old_path, file.path) if path]
