"""A worktree that iwf made: creating, snapshotting, committing and removing it."""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import Refusal
from . import command as git
from . import nested
from .placed import Placed, listed
from .repository import Repository
from .signing import commit_seconds

_SNAPSHOT_SUBJECT = "iwf snapshot"
IWF_AUTHOR = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "iwf"), ("EMAIL", "iwf@localhost"))
}
FROM_INPUT = ("--pathspec-from-file=-", "--pathspec-file-nul")
_ON_ALL_CORES = ("-c", "checkout.workers=0")
_CONFLICT_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


def name_files(paths: list[str], most: int = 10) -> str:
    more = f" and {len(paths) - most} more" if len(paths) > most else ""
    return ", ".join(paths[:most]) + more


class Worktree:
    def __init__(self, repository: Repository, path: Path | str) -> None:
        self.repository = repository
        self.path = Path(path)
        # Present while the folder is built or deleted. Half a worktree must never pass for work.
        self._partial = self.path.with_name(f"{self.path.name}.partial")

    @property
    def exists(self) -> bool:
        # Without its own .git, git would look upwards and might find another repository.
        return (self.path / ".git").is_file() and not self._partial.exists()

    @property
    def git_folder(self) -> Path:
        pointer = os.fsdecode((self.path / ".git").read_bytes())
        return self.path / pointer.removeprefix("gitdir: ").rstrip("\n")

    @property
    def placed(self) -> Placed:
        return Placed(self.path, self.git_folder)

    @property
    def merging(self) -> list[str]:
        marker = self.git_folder / "MERGE_HEAD"
        return marker.read_text().split() if marker.exists() else []

    @contextmanager
    def remodelling(self) -> Iterator[None]:
        """If this is cut short, the folder counts as half built, and is built anew."""
        self._partial.touch()
        yield
        self._partial.unlink()

    async def create(self, commit: str, branch: str | None = None, files: str = "") -> None:
        """Check out `commit`, on `branch` if one is named. The branch is made or moved there.

        `files` is a snapshot taken on that commit, whose uncommitted changes are put back.
        """
        if self.path.exists() and not self._partial.exists():
            raise Refusal(f"{self.path} is in the way.", "Move it elsewhere, then try again.")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._partial.touch()
        await self._delete()
        try:
            await self._check_out(commit, branch)
            if files:
                for other in (await self._ask(f"{files}^@"))[1:]:
                    await self.start_merge(other)
                await git.run(self.path, "read-tree", "--reset", "-u", files)
                await self._follow(files)
        except (Refusal, OSError):
            await self.remove()
            raise
        self._partial.unlink()

    async def _check_out(self, commit: str, branch: str | None) -> None:
        on = ("--no-track", "-B", branch) if branch else ("--detach",)
        add = ("worktree", "add", "--no-checkout", *on, self.path, commit)
        async with self.repository.worktree_lock:
            # A folder that was deleted by hand is still registered.
            if not (await git.attempt(self.repository.path, *add)).ok:
                await self._unregister()
                await git.run(self.repository.path, *add)
        # Outside the lock, so that several checkouts overlap. That skips git's own hook call.
        await self.move_to(commit)
        hook = ("post-checkout", "--", "0" * len(commit), commit, "1")
        await self._checkout_step("hook", "run", "--ignore-missing", *hook)

    async def reset(self, commit: str) -> None:
        """Make it a clean checkout of `commit`, with what is ignored or placed left as it is.

        Only for a worktree that holds nobody's work. One that is missing or damaged is made anew.
        """
        if self.exists:
            with suppress(Refusal):
                await self.move_to(commit)
                await git.run(self.path, "clean", "-qffd", env=await self.placed.ignoring())
                return
        if self.path.exists():
            self._partial.touch()
        await self.create(commit)

    async def move_to(self, commit: str) -> None:
        reset = ("reset", "-q", "--hard", "--no-recurse-submodules", commit)
        await git.run(self.path, *_ON_ALL_CORES, *reset)
        await self._follow(commit)

    async def begin_branch(self, branch: str) -> None:
        # Without a start point git does not read the index, however many files there are.
        await self._checkout_step("switch", "-q", "--no-track", "-c", branch)

    async def _checkout_step(self, *args: str) -> None:
        if not (done := await git.attempt(self.path, *args)).ok:
            cause = f"The checkout in {self.path} failed:\n{done.complaint}"
            raise Refusal(cause, "Mend that, then try again.")

    async def _follow(self, commit: str) -> None:
        """Bring what git does not move by itself in line with the files of `commit`."""
        await self.placed.yield_to(commit)
        await nested.check_out_submodules(self.path, self.repository.path)

    async def remove(self) -> None:
        """Delete the folder, without following links. Snapshot first.

        A folder that is no longer a worktree cannot be snapshotted, and so is left alone.
        """
        if self.exists:
            self._partial.touch()
        if self._partial.exists():
            await self._delete()
        if not self.path.exists():
            async with self.repository.worktree_lock:
                await self._unregister()
        self._partial.unlink(missing_ok=True)

    async def _delete(self) -> None:
        if self.path.exists():
            await asyncio.to_thread(_delete_tree, self.path)

    async def _unregister(self) -> None:
        # Not `worktree prune`, which would also forget the user's worktrees on an unplugged disk.
        await git.attempt(self.repository.path, "worktree", "remove", "-f", "-f", self.path)

    async def heads(self) -> list[str]:
        """HEAD, and what is being merged into it."""
        (head,) = await self._ask("HEAD")
        return [head, *self.merging]

    async def tree(self) -> str:
        """The id of the files as they are now, ignored ones apart. The real index is untouched."""
        with tempfile.TemporaryDirectory(prefix="iwf-") as scratch:
            # With its times kept, the copy spares git from reading unchanged files.
            env = {"GIT_INDEX_FILE": str(shutil.copy2(self.git_folder / "index", scratch))}
            await self.stage(env)
            return (await git.run(self.path, "write-tree", env=env)).text

    async def stage(self, env: dict[str, str], thorough: bool = False) -> None:
        """Put all the work in the index, and nothing that a set-up placed."""
        env = env | await self.placed.ignoring()
        add = ("add", "-A", "--sparse")
        added = await git.attempt(self.path, *add, env=env)
        # Git complains of a repository that it comes upon, but not of one that is staged already.
        if thorough or added.stderr or not added.ok:
            while await nested.open_up_strays(self.path, env):
                added = await git.attempt(self.path, *add, env=env)
            if not added.ok:  # a file that vanishes while git reads it fails the command
                await git.run(self.path, *add, env=env)
        if placed := self.placed.for_good:
            drop = ("rm", "-rqf", "--cached", "--sparse", "--ignore-unmatch", *FROM_INPUT)
            await git.run(self.path, *drop, env=env, stdin=listed(placed))

    async def snapshot(self) -> str:
        """A commit that holds the files as they are now: HEAD itself if nothing is pending."""
        describe = ("rev-list", "-1", "--no-commit-header", "--format=%H %T", "HEAD", "--")
        tree, described = await asyncio.gather(self.tree(), git.run(self.path, *describe))
        (head, committed), merging = described.text.split(), self.merging
        if tree == committed and not merging:
            return head
        parents = [word for parent in (head, *merging) for word in ("-p", parent)]
        args = ("commit-tree", "--no-gpg-sign", *parents, "-m", _SNAPSHOT_SUBJECT, tree)
        return (await git.run(self.path, *args, env=IWF_AUTHOR)).text

    async def unmerged(self) -> list[str]:
        entries = (await git.run(self.path, "ls-files", "--unmerged", "-z")).names
        return list(dict.fromkeys(entry.partition("\t")[2] for entry in entries))

    async def merge(self, *args: str) -> git.Reply:
        """`git merge`, without the settings by which it would stash or resolve things unseen."""
        plain = ("merge", "--no-rerere-autoupdate", "--no-autostash", "--no-stat")
        return await self._committing(*plain, *args)

    async def start_merge(self, commit: str) -> list[str]:
        """Merge `commit` in without committing. Returns the files that clash."""
        if not self.merging:
            merged = await self.merge("--no-commit", "--no-ff", "--no-squash", commit)
            if not merged.ok and not await self.unmerged():
                raise Refusal(f"git merge failed in {self.path}:\n{merged.complaint}")
            await self._follow(commit)
        return await self.unmerged()

    async def take_in(self, commits: list[str]) -> list[str]:
        """Merge and commit each of `commits` that HEAD lacks.

        Returns the files that clash. That merge is left open, after all the clean ones.
        """
        clashing = []
        for commit in commits:
            if await self.repository.contains((await self.heads())[0], commit):
                continue
            if not self.merging:
                await self.commit("Work so far")  # a fork begins with uncommitted files
            if await self.start_merge(commit):
                clashing.append(commit)
                await git.run(self.path, "merge", "--abort")
                await self._follow("HEAD")
            else:
                await self.commit(f"Merge commit {commit[:10]}")
        for commit in clashing:
            if files := await self.start_merge(commit):
                return files
            await self.commit(f"Merge commit {commit[:10]}")
        return []

    async def commit(self, message: str) -> str:
        """Commit what is pending, with the repository's hooks and signing. Returns HEAD."""
        heads, clashed = await asyncio.gather(self.heads(), self.unmerged())
        self.refuse_markers(clashed)
        await self.stage({}, thorough=True)
        changed = [
            set((await git.run(self.path, "diff-index", "--cached", "--name-only", "-z", h)).names)
            for h in heads
        ]
        if merging := len(heads) > 1:
            # A file that differs from both sides of a merge is one that somebody had to resolve.
            self.refuse_markers(sorted(set.intersection(*changed)))
        if merging or changed[0]:
            return await self.commit_staged(message)
        return heads[0]

    async def commit_staged(self, message: str) -> str:
        args = ("commit", "-q", "--cleanup=whitespace", "-F", "-")
        if not (done := await self._committing(*args, stdin=message.encode())).ok:
            cause = f"git commit failed in {self.path}:\n{done.complaint}"
            raise Refusal(cause, "Mend that, then try again.")
        return (await self._ask("HEAD"))[0]

    async def _committing(self, *args: str, stdin: bytes = b"") -> git.Reply:
        env, patience = await asyncio.gather(self.placed.ignoring(), commit_seconds(self.path))
        return await git.attempt(self.path, *args, env=env, stdin=stdin, seconds=patience)

    def refuse_markers(self, names: list[str]) -> None:
        if marked := [name for name in names if self._has_markers(name)]:
            raise Refusal(
                f"Conflict markers remain in {name_files(marked)}.",
                "Have the agent resolve them, or edit the files, then finish again.",
            )

    def _has_markers(self, name: str) -> bool:
        file = self.path / name
        return file.is_file() and bool(_CONFLICT_MARKER.search(file.read_bytes()))

    async def _ask(self, *questions: str) -> list[str]:
        return (await git.run(self.path, "rev-parse", *questions)).text.split("\n")


async def snapshot_base(repository: Repository, snapshot: str) -> str:
    """The real commit that a snapshot was taken on."""
    args = ("rev-list", "-1", "--no-commit-header", "--format=%P%n%s", snapshot)
    parents, _, subject = (await git.run(repository.path, *args)).text.partition("\n")
    return parents.split()[0] if subject == _SNAPSHOT_SUBJECT else snapshot


def _delete_tree(path: Path) -> None:
    try:
        shutil.rmtree(path)
    except PermissionError:
        # Some build tools make their caches read-only.
        path.chmod(0o700)
        for parent, names, _ in os.walk(path):
            for folder in (Path(parent, name) for name in names):
                if not folder.is_symlink():
                    folder.chmod(0o700)
        shutil.rmtree(path)
