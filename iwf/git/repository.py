"""A user's repository: its branches, its checkouts, and the lock on its list of worktrees."""

import asyncio
import os
from collections import defaultdict
from pathlib import Path

from ..errors import Refusal, invalid
from . import command as git

# Concurrent `worktree add` and `remove` trip over each other's half-written metadata.
_worktree_locks: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)


class Repository:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.worktree_lock = _worktree_locks[self.path]

    @classmethod
    async def containing(cls, folder: Path) -> "Repository":
        """The repository that a folder belongs to, by its main checkout."""
        if not os.path.isdir(folder):  # noqa: PTH112 - also false for a name that is too long
            raise invalid(f"There is no folder {folder}.", "Check the path.")
        found = await git.attempt(folder, "rev-parse", "--git-dir", "--git-common-dir")
        if not found.ok:
            if any((parent / ".git").exists() for parent in (folder, *folder.parents)):
                raise invalid(f"git cannot open {folder}:\n{found.complaint}", "Mend that first.")
            raise invalid(
                f"{folder} is not in a git repository.",
                "Name a repository, or make one there with git init and a first commit.",
            )
        own, common = ((folder / line).resolve() for line in found.text.split("\n"))
        top = await git.attempt(folder, "rev-parse", "--show-toplevel")
        main = common.parent if common.name == ".git" else common
        repository = cls(top.text if own == common and top.ok else main)
        if not await repository.branches():
            raise invalid(
                f"The repository at {repository.path} has no commits on any branch.",
                "Make a first commit, for tasks to start from.",
            )
        return repository

    async def resolve(self, revision: str) -> str | None:
        reply = await git.attempt(self.path, "rev-parse", "-q", "--verify", revision)
        return reply.text if reply.ok else None

    async def find_branch(self, branch: str) -> str | None:
        # Not rev-parse, which would take `main~1` for a name.
        args = ("show-ref", "--verify", "--hash", f"refs/heads/{branch}")
        reply = await git.attempt(self.path, *args)
        return reply.text if reply.ok else None

    async def tip(self, branch: str) -> str:
        if commit := await self.find_branch(branch):
            return commit
        if not self.path.exists():
            raise Refusal(f"The repository {self.path} is gone.", "Put it back at that path.")
        raise invalid(
            f"{self.path} has no local branch {branch!r}.", "Create it, or choose another."
        )

    async def branches(self) -> list[str]:
        """The checked-out branch first, then the most recently changed."""
        order = ("--sort=-committerdate", "--sort=-HEAD", "--format=%(refname:lstrip=2)")
        return (await git.run(self.path, "for-each-ref", *order, "refs/heads")).text.splitlines()

    async def refs(self, *choice: str) -> dict[str, str]:
        """The object that each ref points to, by the ref's full name."""
        listing = await git.run(
            self.path, "for-each-ref", "--format=%(refname) %(objectname)", *choice
        )
        return dict(line.split(" ") for line in listing.text.split("\n") if line)

    async def contains(self, commit: str, ancestor: str) -> bool:
        return (await git.attempt(self.path, "merge-base", "--is-ancestor", ancestor, commit)).ok

    async def fork_point(self, branch: str, *commits: str) -> str | None:
        reply = await git.attempt(self.path, "merge-base", f"refs/heads/{branch}", *commits)
        return reply.text if reply.ok else None

    async def independent(self, *commits: str) -> list[str]:
        """Those of the commits that none of the others contains, in the order given."""
        given = list(dict.fromkeys(commits))
        if len(given) < 2:
            return given
        kept = (await git.run(self.path, "merge-base", "--independent", *given)).text.split()
        return [commit for commit in given if commit in kept]

    async def checkout_of(self, branch: str) -> Path | None:
        async with self.worktree_lock:
            listing = await git.run(self.path, "worktree", "list", "--porcelain", "-z")
        for entry in os.fsdecode(listing.stdout).split("\0\0"):
            first, *fields = entry.split("\0")
            if f"branch refs/heads/{branch}" in fields:
                return Path(first.removeprefix("worktree "))
        return None

    async def tree_of(self, commit: str) -> str | None:
        return await self.resolve(f"{commit}^{{tree}}")

    async def user(self) -> str:
        """The name and address that commits are made under here."""
        identity = await git.attempt(self.path, "var", "GIT_COMMITTER_IDENT")
        return identity.text.rsplit(" ", 2)[0].encode(errors="replace").decode()

    async def keep(self, name: str, commit: str) -> None:
        """Hold a commit under refs/iwf/. The ref's log keeps the ones it held before."""
        await git.run(self.path, "update-ref", "--create-reflog", f"refs/iwf/{name}", commit)

    async def turns_of(self, task_id: str) -> dict[int, str]:
        """The snapshot that is kept of each of a task's turns. A fork has one for turn 0."""
        prefix = f"refs/iwf/{task_id}/turn-"
        kept = await self.refs(f"{prefix}*")
        rows = ((ref.removeprefix(prefix), commit) for ref, commit in kept.items())
        return {int(turn): commit for turn, commit in rows if turn.isdecimal()}


async def current_branch(folder: Path) -> str:
    reply = await git.attempt(folder, "symbolic-ref", "-q", "HEAD")
    if not reply.ok:
        raise invalid(f"{folder} is on no branch.", "Name the task's base with --base BRANCH.")
    return reply.text.removeprefix("refs/heads/")
