"""A remote task's worktree on the server mirrors its twin on the runner.

So the diff, the editor, checkpoints and merging work as they do for any task. Either side may
change files, and each sync merges what the two did since the last one.
"""

import asyncio
import os
import re
import secrets
import stat
from collections.abc import Callable
from pathlib import Path
from weakref import WeakValueDictionary

from msgspec import Struct

from ..access.keys import folder_mark
from ..agents.service import Agents
from ..api.events import Notice
from ..api.task import Task
from ..attachments.service import Attachments
from ..engine.engine import Engine
from ..errors import Refusal
from ..git import command as git
from ..git.objects import present
from ..git.repository import Repository
from ..git.rewrite import set_files
from ..git.worktree import Worktree
from ..host.sandbox_git import git_folders
from ..tasks.service import Tasks
from ..workspaces.service import Workspaces
from ..worktrees.copying import copyable
from ..worktrees.setting_up import forget_set_up
from ..writing import write_whole
from . import bundles, files, protocol
from .link import GivenUp, Link, Pending
from .protocol import Files

_COMMIT = re.compile(r"\b[0-9a-f]{40}\b")


class Record(Struct):
    runner: str
    key: str
    base: Files | None = None
    """What both sides last agreed on."""
    incoming: Files | None = None
    """Set while the mirror's files are written."""
    ahead: bool = False
    """The runner may have work that the mirror lacks."""
    born: int = 0
    """Tells a mirror that was built anew from the one that `base` describes."""
    worktree: str = ""
    attachments: str = ""
    """The runner's folders."""


class Mirrors:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._folder = engine.settings.home / "mirrors"
        self.records = protocol.read_records(self._folder, Record)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def turn_of(self, task_id: str) -> asyncio.Lock:
        """Held during a sync, and while a line runs in the twin."""
        return self._turns.setdefault(task_id, asyncio.Lock())

    def is_ahead(self, task_id: str) -> bool:
        return task_id in self.records and self.records[task_id].ahead

    def expect_work(self, task_id: str) -> None:
        if not (record := self.records[task_id]).ahead:
            record.ahead = True
            self._save(task_id, record)

    def forget(self, task_id: str) -> None:
        """From now on, nothing from the task's twin is taken in."""
        (self._folder / f"{task_id}.json").unlink(missing_ok=True)
        self.records.pop(task_id, None)

    def localised(self, task_id: str, text: str) -> str:
        """With the runner's paths in place of the server's."""
        if not (record := self.records.get(task_id)):
            return text
        theirs = {
            str(self._engine.service(Attachments).folder(task_id)): record.attachments,
            str(self._engine.ledger[task_id].worktree): record.worktree,
        }
        return re.sub("|".join(map(re.escape, theirs)), lambda path: theirs[path[0]], text)

    async def may_have_changed(self, task: Task) -> bool:
        """Since the sync as it was prepared. Only a set-up and a merge come after that."""
        workspaces, record = self._engine.service(Workspaces), self.records.get(task.id)
        if not (record and record.base) or workspaces.by_name[task.workspace].setup:
            return True
        return tuple(await workspaces.worktree(task).heads()) != record.base.heads

    async def sync(
        self, task: Task, link: Link, give_up: Callable[[], object], pristine: bool
    ) -> None:
        """Hold the task's turn. The files of a `pristine` mirror need not be looked at."""
        workspaces = self._engine.service(Workspaces)
        if not (task.worktree and (worktree := workspaces.worktree(task)).exists):
            return
        record = self.records.get(task.id)
        if not record or record.runner != link.name:
            self._save(task.id, record := Record(link.name, secrets.token_hex(6)))
        born = (worktree.path / ".git").stat().st_mtime_ns
        if record.incoming and record.born == born:
            await self._complete(task, worktree, record)
        ours, base = await (files.at_head if pristine else files.look)(worktree), record.base
        if record.born != born:
            base = ours if record.ahead else None
        job = await self._job(task, worktree, record, base, ours)
        synced = await link.call(call := Pending(task.id, job), protocol.Synced, give_up)
        await _verify(worktree.repository, link, job, synced.files, call.sent)
        if self.records.get(task.id) is not record:
            raise GivenUp
        record.born = born
        await self._take_in(task, worktree, record, ours, synced)

    async def _job(
        self, task: Task, worktree: Worktree, record: Record, base: Files | None, ours: Files
    ) -> protocol.Sync:
        assert task.branch
        repository, copied = worktree.repository, []
        workspace = self._engine.service(Workspaces).by_name[task.workspace]
        tip, user = await asyncio.gather(repository.find_branch(task.base), repository.user())
        mentioned = [] if record.base else await self._mentioned(task, repository)
        # A rescue task is told where the work that failed is kept.
        failed = [f"refs/iwf/{key}/latest" for key, on in task.after.items() if on == "failed"]
        refs = await repository.refs(*failed) if failed and not record.base else {}
        _, common = git_folders(worktree.path) or (None, worktree.git_folder)
        shallow = file.read_text().split() if (file := common / "shallow").exists() else []
        if workspace.copy and not record.ahead:
            names = await copyable(worktree, workspace.copy)
            copied = await asyncio.to_thread(_read_all, repository.path, names)
        name = f"{workspace.name}-{folder_mark(self._engine.settings.home / workspace.path[1:])}"
        twin = protocol.Twin(task.id, record.key, name, task.branch, bool(task.sandbox))
        base_tip = tip or ours.heads[0]
        return protocol.Sync(
            twin,
            base,
            ours,
            task.base,
            base_tip,
            [*mentioned, *refs.values()],
            refs,
            shallow,
            user,
            copied,
        )

    async def _mentioned(self, task: Task, repository: Repository) -> list[str]:
        """A judge's prompt names the commits of the attempts.

        A prompt may also quote what a runner wrote, so only the work of related tasks counts.
        """
        if not (task.run or task.serves):
            return []
        if not (named := set(_COMMIT.findall(self._engine.service(Tasks).prompt(task.id)))):
            return []
        tasks = self._engine.ledger.plan.tasks
        contest = task.serves in tasks and tasks[task.serves].contest
        related = (
            other
            for other in tasks.values()
            if (task.run and other.run == task.run) or (contest and other.contest == contest)
        )
        ends = {commit or "" for other in related for commit in (other.head, other.fork_commit)}
        return await present(repository, sorted(named & ends))

    async def _take_in(
        self, task: Task, worktree: Worktree, record: Record, ours: Files, synced: protocol.Synced
    ) -> None:
        assert task.branch
        repository, theirs = worktree.repository, synced.files
        if not record.base and (lacking := left_behind(worktree.path)):
            self._engine.service(Agents).note(task.id, Notice(f"On a runner, {lacking}."))
        if synced.fresh:
            forget_set_up(worktree)
        # So that what a set-up placed there is kept out of the base's history, as it is here.
        if placed := set(filter(_inside, map(os.fsdecode, synced.placed))) - {
            *worktree.placed.names
        }:
            await worktree.placed.add(sorted(placed), for_good=True)
        if theirs != record.base:
            kept = await files.carrier(repository, theirs)
            await git.run(repository.path, "update-ref", f"refs/iwf/{task.id}/synced", kept)
        if theirs != ours:
            now = await files.look(worktree)
            target = await files.combine(repository, ours, theirs, now)
            record.incoming = theirs
            self._save(task.id, record)
            await files.apply(worktree, task.branch, now, target, staged=True)
        record.base, record.incoming, record.ahead = theirs, None, synced.busy
        record.worktree, record.attachments = synced.worktree, synced.attachments
        self._save(task.id, record)

    async def _complete(self, task: Task, worktree: Worktree, record: Record) -> None:
        """Files that were half written must not pass for the user's edits."""
        assert task.branch and record.incoming
        await worktree.repository.keep(f"{task.id}/before-sync", await worktree.snapshot())
        await set_files(worktree, task.branch, list(record.incoming.heads), record.incoming.tree)
        record.base, record.incoming = record.incoming, None
        self._save(task.id, record)

    def _save(self, task_id: str, record: Record) -> None:
        self._folder.mkdir(exist_ok=True)
        write_whole(self._folder / f"{task_id}.json", protocol.encode(record))
        self.records[task_id] = record


async def _verify(
    repository: Repository, link: Link, job: protocol.Sync, theirs: Files, sent: set[bytes]
) -> None:
    if theirs != job.files and not await bundles.accounts_for(repository, job, theirs, sent):
        raise Refusal(
            f"The runner {link.name} named commits or files that it did not send.",
            "No file was changed. Resume the task to try again.",
        )
    if theirs.tree != job.files.tree:
        await bundles.refuse_if_huge(repository, job.files.tree, theirs.tree)


def left_behind(checkout: Path) -> str | None:
    """What a bundle cannot carry of a repository."""
    if (checkout / ".gitmodules").is_file():
        return "submodules are empty"
    attributes = checkout / ".gitattributes"
    is_lfs = attributes.is_file() and b"filter=lfs" in attributes.read_bytes()
    return "Git LFS files are pointers" if is_lfs else None


def _inside(name: str) -> bool:
    return "\0" not in name and not {"", ".", "..", ".git"} & set(name.split("/"))


def _read_all(root: Path, names: set[str]) -> list[protocol.Copied]:
    return [
        protocol.Copied(os.fsencode(name), file.read_bytes(), stat.S_IMODE(file.stat().st_mode))
        for name in sorted(names)
        if (file := root / name).is_file()
    ]
