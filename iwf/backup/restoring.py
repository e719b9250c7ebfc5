"""Bringing a backup back. Nothing that a repository already has is moved or overwritten."""

import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import dotenv
import msgspec
from filelock import FileLock, Timeout
from msgspec import Struct

from ..api.task import Task
from ..errors import Refusal, invalid, storage_failed
from ..git.repository import Repository
from ..git.worktree import Worktree, snapshot_base
from ..host.local import Host
from ..lifecycle.transitions import CLOSED
from ..settings import Settings
from ..store.database import to_document
from ..store.upgrade import copy_database, upgrade
from ..worktrees.tidying import RESCUED
from . import archive, bundles, records

_PLACES = ("HOME", "DATABASE_URL", "WORKTREES_DIR", "ATTACHMENTS_DIR", "AGENTS_FILES_DIR")


class Restored(Struct):
    home: str
    tasks: int = 0
    worktrees: int = 0
    notes: list[str] = []


async def restore(
    settings: Settings, file: Path, places: dict[str, Path], without: set[str]
) -> Restored:
    """The database is put in place last, so a restore that is cut short can be done again."""
    settings.make_home()
    with _owning(settings), tempfile.TemporaryDirectory(prefix="restore-", dir=settings.home) as at:
        _refuse_if_in_use(settings)
        manifest = archive.unpack(file, staged := Path(at))
        upgrade(staged / archive.DATABASE, staged)
        with closing(sqlite3.connect(staged / archive.DATABASE)) as database, database:
            restoring = _Restoring(settings, manifest, staged, database)
            await restoring.carry_out(places, without)
        if settings.database.exists():
            aside = f"before-restore-{time.strftime('%Y%m%d-%H%M%S')}.db"
            copy_database(settings.database, settings.home / "backups" / aside)
            for suffix in ("-wal", "-shm"):
                Path(f"{settings.database}{suffix}").unlink(missing_ok=True)
        settings.database.parent.mkdir(parents=True, exist_ok=True)
        copy_database(staged / archive.DATABASE, settings.database)
    return restoring.done


@contextmanager
def _owning(settings: Settings) -> Iterator[None]:
    try:
        with FileLock(settings.home / "lock", timeout=0):
            yield
    except Timeout:
        raise Refusal(f"iwf is running in {settings.home}.", "End it with: iwf stop") from None
    except sqlite3.OperationalError as error:
        raise storage_failed(error) from error


def _refuse_if_in_use(settings: Settings) -> None:
    if settings.database.exists():
        upgrade(settings.database, settings.home / "backups")
        with closing(sqlite3.connect(settings.database)) as database:
            if database.execute("SELECT * FROM workspace").fetchone():
                raise Refusal(
                    f"{settings.home} has workspaces and tasks of its own.",
                    "Move it away, or set IWF_HOME to a new folder. Nothing was changed.",
                )


class _Restoring:
    def __init__(
        self,
        settings: Settings,
        manifest: archive.Manifest,
        staged: Path,
        database: sqlite3.Connection,
    ) -> None:
        self._settings, self._manifest = settings, manifest
        self._staged, self._database = staged, database
        self.done = Restored(str(settings.home))

    async def carry_out(self, places: dict[str, Path], without: set[str]) -> None:
        before = self._workspaces()
        if unknown := (places.keys() | without) - before.keys():
            raise invalid(
                f"The backup has no workspace {min(unknown)!r}.", f"It has: {', '.join(before)}."
            )
        tasks = self._tasks()
        old_worktrees = self._database.execute("SELECT workspace, path FROM spare").fetchall()
        old_worktrees += [
            (t.workspace, t.worktree) for t in tasks if t.worktree and t.state not in CLOSED
        ]
        self._database.execute("DELETE FROM spare")
        moves = {self._manifest.home: self._settings.home}
        moves |= {self._manifest.worktrees: self._settings.worktrees}
        moves |= {path: places[name] for name, path in before.items() if name in places}
        # A repository elsewhere stays, even if its path is the data folder's and then a space.
        stay = {p: p for p in before.values() if not Path(p).is_relative_to(self._manifest.home)}
        records.move_paths(self._database, stay | {old: str(new) for old, new in moves.items()})
        records.disown_agents(self._database, self._staged / "transcripts")

        repositories = {name: Repository(path) for name, path in self._workspaces().items()}
        saved = {n: kept for n, kept in self._manifest.repositories.items() if n not in without}
        for name in saved.keys() & repositories.keys():
            await bundles.check(repositories[name], saved[name], name, self._staged)
        self._put_files_back(list(repositories))
        for name, repository in repositories.items():
            if name in saved:
                self.done.notes += await bundles.take_in(repository, saved[name], self._staged)
            else:
                self.done.notes.append(f"The tasks of {name} are restored without their work.")
        for name, path in old_worktrees:
            # Git still lists the worktrees of a lost data folder, and holds their branches.
            if name in saved and not Path(path).exists():
                await Worktree(repositories[name], path).remove()
        with closing(Host(self._settings)) as host:
            for task in self._tasks():
                await self._put_back(task, host, repositories[task.workspace], saved)
        self.done.tasks = len(tasks)

    def _workspaces(self) -> dict[str, str]:
        return dict(self._database.execute("SELECT name, path FROM workspace"))

    def _tasks(self) -> list[Task]:
        rows = self._database.execute("SELECT document FROM task")
        return [msgspec.json.decode(document, type=Task) for (document,) in rows]

    def _put_files_back(self, workspaces: list[str]) -> None:
        settings = self._settings
        rescued = {name: settings.worktrees / name / RESCUED for name in workspaces}
        for name, folder in archive.folders(settings, rescued).items():
            if (self._staged / name).exists():
                shutil.copytree(
                    self._staged / name, folder, copy_function=_move, dirs_exist_ok=True
                )
        if (saved := self._staged / archive.DOTENV).exists():
            # These would lead the restored folder to the original's data.
            for name in dotenv.dotenv_values(saved, encoding="utf-8-sig"):
                if name.removeprefix("IWF_") in _PLACES:
                    dotenv.unset_key(saved, name, encoding="utf-8-sig")
                    self.done.notes.append(f"{name} is left out of the restored .env.")
            _move(saved, settings.home / ".env")

    async def _put_back(
        self,
        task: Task,
        host: Host,
        repository: Repository,
        saved: dict[str, archive.SavedRepository],
    ) -> None:
        if not (task.worktree and task.branch):
            return
        task.worktree = str(self._settings.worktrees / task.workspace / Path(task.worktree).name)
        worktree, work = Worktree(repository, task.worktree), saved.get(task.workspace)
        if work and (snapshot := work.snapshots.get(task.id)):
            await self._hold(task, repository, snapshot, work.refs)
            if worktree.exists and worktree.git_folder.is_dir():
                self.done.notes.append(f"Task {task.id} keeps the worktree that is still there.")
            elif task.state not in CLOSED:
                await self._check_out(task, host, worktree, snapshot)
        self._database.execute(
            "UPDATE task SET document = ? WHERE id = ?", (to_document(task), task.id)
        )

    async def _hold(
        self, task: Task, repository: Repository, snapshot: str, refs: dict[str, str]
    ) -> None:
        latest = await repository.resolve(name := f"refs/iwf/{task.id}/latest")
        if latest in (None, snapshot, refs.get(name)):
            await repository.keep(f"{task.id}/latest", snapshot)
        elif latest:
            await repository.keep(f"{task.id}/backup", snapshot)
            await repository.keep(ref := f"{task.id}/before-restore", latest)
            self.done.notes.append(f"Task {task.id} went on after the backup. See refs/iwf/{ref}.")

    async def _check_out(self, task: Task, host: Host, worktree: Worktree, snapshot: str) -> None:
        assert task.branch
        repository = worktree.repository
        commit, tip = (
            await snapshot_base(repository, snapshot),
            await repository.find_branch(task.branch),
        )
        if tip not in (None, commit) or await repository.checkout_of(task.branch):
            taken, (task.branch, _) = task.branch, await host.free_names(repository, task)
            self.done.notes.append(
                f"Task {task.id} is now on {task.branch}, as {taken} has moved on or is in use."
            )
        if task.sandbox:
            host.confine(task)
        try:
            await worktree.create(commit, task.branch, snapshot if snapshot != commit else "")
            self.done.worktrees += 1
        except Refusal as refusal:
            self.done.notes.append(
                f"Task {task.id} gets its worktree when it is resumed. {refusal}"
            )


def _move(source: str | Path, target: str | Path) -> None:
    if not Path(target).exists():
        shutil.move(source, target)
