"""Making a backup while agents work."""

import asyncio
import shutil
import tempfile
import time
from pathlib import Path

import msgspec

from ..api.backup import Backup, CreateBackup
from ..api.task import Task
from ..api.workspace import Workspace
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from ..git.repository import Repository
from ..lifecycle.transitions import CLOSED
from ..store.upgrade import copy_database
from ..workspaces.service import Workspaces
from ..worktrees.lifetime import Worktrees
from ..worktrees.tidying import RESCUED
from . import archive, bundles


class Backups(Service):
    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self._one_at_a_time = asyncio.Lock()

    @handles(CreateBackup)
    async def create(self, request: CreateBackup) -> Backup:
        async with self._one_at_a_time:
            target = self._target(request.path)
            with tempfile.TemporaryDirectory(prefix=".iwf-backup-", dir=target.parent) as staged:
                return await self._write(target, Path(staged))

    def _target(self, given: str | None) -> Path:
        if not given:
            (path := self.engine.settings.home / "backups").mkdir(exist_ok=True)
        elif "\0" in given or not (path := Path(given)).is_absolute() or len(given) > 1000:
            raise invalid(f"{given[:200]!r} is not a full path.", "Name a new file or a folder.")
        if path.is_dir():
            path /= f"iwf-backup-{time.strftime('%Y%m%d-%H%M%S')}.zip"
        if path.exists() or path.is_symlink():
            raise Refusal(f"{path} exists already.", "Name a new file or a folder.")
        if not path.parent.is_dir():
            raise invalid(f"There is no folder {path.parent}.", "Create it, or name another.")
        return path

    async def _write(self, target: Path, staged: Path) -> Backup:
        settings = self.engine.settings
        # First, so that all that it speaks of is in the transcripts and the refs that follow.
        await asyncio.to_thread(copy_database, settings.database, staged / archive.DATABASE)
        made = Backup(str(target), 0, len(self.ledger.plan.tasks), 0, [])
        manifest = archive.Manifest(archive.FORMAT, str(settings.home), str(settings.worktrees), {})
        workspaces = list(self._workspaces.by_name.values())
        for number, workspace in enumerate(workspaces):
            try:
                saved = await self._save(workspace, staged / f"{number}.bundle", made.lacking)
            except Refusal as refusal:
                made.lacking.append(f"The work in {workspace.name} is not in it: {refusal.cause}")
            else:
                manifest.repositories[workspace.name] = saved
                made.worktrees += len(saved.snapshots)
        (staged / archive.MANIFEST).write_bytes(msgspec.json.encode(manifest))
        if (settings.home / ".env").exists():
            shutil.copy(settings.home / ".env", staged / archive.DOTENV)
        rescued = {w.name: settings.worktrees / w.name / RESCUED for w in workspaces}
        await asyncio.to_thread(archive.write, target, staged, archive.folders(settings, rescued))
        made.bytes = target.stat().st_size
        return made

    async def _save(
        self, workspace: Workspace, bundle: Path, lacking: list[str]
    ) -> archive.SavedRepository:
        tasks = [t for t in self.ledger.plan.tasks.values() if t.workspace == workspace.name]
        snapshots = {}
        for task in tasks:
            try:
                if snapshot := await self._snapshot(task):
                    snapshots[task.id] = snapshot
            except (Refusal, OSError) as problem:
                lacking.append(f"Task {task.id} is saved as its last turn left it: {problem}")
        named = [(t.base, t.branch, t.from_branch) for t in tasks]
        branches = {branch for names in named for branch in names if branch}
        is_own = Path(workspace.path).is_relative_to(self.engine.settings.home)
        commits = (commit for task in tasks for commit in _commits_of(task))
        repository = Repository(workspace.path)
        return await bundles.save(
            repository, None if is_own else branches, snapshots, commits, bundle
        )

    async def _snapshot(self, task: Task) -> str | None:
        if task.state in CLOSED and task.id not in self.ledger.pending:
            return None
        async with self.engine.service(Worktrees).turn_of(task):
            task = self.ledger.plan.tasks.get(task.id, task)
            if task.worktree and (worktree := self._workspaces.worktree(task)).exists:
                return await worktree.snapshot()
        return None


def _commits_of(task: Task) -> list[str]:
    """No ref need hold these any more, as after a base was rewritten."""
    ends = (task.start_commit, task.fork_commit, task.head)
    return [*filter(None, ends), *task.start_from, *task.to_merge]
