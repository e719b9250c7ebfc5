"""A runner's cached clones, and the worktree that it keeps for each of its tasks."""

import asyncio
import logging
import os
import re
import shutil
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ...api.task import Task
from ...edits.events import FolderEvents
from ...edits.watch import WorktreeWatch
from ...errors import Refusal, too_large
from ...git import command as git
from ...git.placed import write_whole
from ...git.repository import Repository
from ...git.worktree import Worktree
from ...host.local import Host
from ...host.sandbox import confined
from ...host.sandbox_git import release_branch
from ...settings import Settings
from .. import bundles, files, protocol
from ..protocol import Files, Sync, Twin
from .uplink import Uplink

_REST_SECONDS = 0.2
_TRIES = 3
# Large files stay pointers, as no bundle holds what they point at.
_NO_LFS = {"process": "", "smudge": "cat", "clean": "cat", "required": "false"}
log = logging.getLogger(__name__)


class Twins:
    def __init__(self, settings: Settings, host: Host, uplink: Uplink) -> None:
        self._settings, self._host, self._uplink = settings, host, uplink
        self._records = settings.home / "twins"
        self._records.mkdir(exist_ok=True)
        self._events = FolderEvents()
        self._fetching: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._users: dict[Path, str] = {}
        self._watching: dict[str, asyncio.Task[None]] = {}
        self.by_task: dict[str, Twin] = {}
        for file in self._records.glob("*.json"):
            self._adopt(protocol.decode(file.read_bytes(), Twin))

    def worktree(self, twin: Twin) -> Worktree:
        clone = Repository(self._settings.home / "clones" / f"{twin.repository}.git")
        return Worktree(clone, self._settings.worktrees / twin.repository / twin.task)

    def attachments(self, task_id: str) -> Path:
        return self._settings.home / "attachments" / task_id

    def as_task(self, twin: Twin) -> Task:
        """All that a host needs to know of it."""
        place = str(self.worktree(twin).path)
        facts = {"worktree": place, "branch": twin.branch, "sandbox": twin.sandbox}
        return Task(id=twin.task, title="", workspace=twin.repository, base="", **facts)  # type: ignore[arg-type]

    async def sync(self, call: str, job: Sync, busy: bool) -> protocol.Synced:
        twin, worktree = job.twin, self.worktree(job.twin)
        if (old := self.by_task.get(twin.task)) and old.key != twin.key:
            await self.retire(old)
        await self._fetch(call, job, worktree.repository)
        if fresh := not worktree.exists:
            result = await self._create(job, worktree)
        else:
            result = await self._merge(job, worktree)
        fresh |= await _copy_in(worktree, job.copied)
        clone, name = worktree.repository, f"{twin.task}/synced"
        if result != job.files:
            await self._send(call, clone, job, result)
        if fresh or result != job.base:
            await git.run(
                clone.path, "update-ref", f"refs/iwf/{name}", await files.carrier(clone, result)
            )
        self._watch(twin)
        placed = list(map(os.fsencode, worktree.placed.for_good))
        attachments = str(self.attachments(twin.task))
        return protocol.Synced(result, fresh, busy, str(worktree.path), attachments, placed)

    async def retire(self, twin: Twin) -> None:
        """Remove a twin. Work that the server has not got stays in the clone."""
        if watching := self._watching.pop(twin.task, None):
            watching.cancel()
        worktree = self.worktree(twin)
        clone, own = worktree.repository, f"refs/iwf/{twin.task}"
        if worktree.exists:
            last = await files.carrier(clone, await files.look(worktree))
            if last != await clone.resolve(f"{own}/synced"):
                await clone.keep(name := f"{twin.task}/late-{twin.key}", await worktree.snapshot())
                log.warning(
                    "Task %s has left. What it did last is in %s, as refs/iwf/%s.",
                    *(twin.task, clone.path, name),
                )
        await worktree.remove()
        confined.pop(worktree.path, None)
        async with self._fetching[clone.path], clone.worktree_lock:
            names = (f"{own}/synced", f"{own}/sent", f"refs/heads/{twin.branch}")
            commands = "".join(f"delete {name}\n" for name in names).encode()
            await git.attempt(clone.path, "update-ref", "--stdin", stdin=commands)
            await git.attempt(clone.path, "gc", "--auto", "--quiet")
        release_branch(clone.path, twin.branch)
        shutil.rmtree(self.attachments(twin.task), ignore_errors=True)
        (self._records / f"{twin.task}.json").unlink(missing_ok=True)
        del self.by_task[twin.task]

    def _adopt(self, twin: Twin) -> None:
        self.by_task[twin.task] = twin
        if twin.sandbox:
            self._host.confine(self.as_task(twin))

    async def _fetch(self, call: str, job: Sync, clone: Repository) -> None:
        async with self._fetching[clone.path]:
            if not (clone.path / "iwf-ready").exists():
                await _make_clone(clone, job)
                self._users.pop(clone.path, None)
            base = job.base.heads if job.base else ()
            if not await bundles.holds(clone, job.files, job.base_tip, *job.mentioned, *base):
                tips = await git.run(clone.path, "for-each-ref", "--format=%(objectname)")
                known = protocol.encode(sorted(set(tips.text.split())))
                with tempfile.TemporaryDirectory(dir=self._settings.home) as folder:
                    file = Path(folder, "bundle")
                    await self._uplink.insist("POST", f"/calls/{call}/bundle", known, file)
                    await bundles.read(clone, file)
            if job.base_branch != job.twin.branch:
                # Agents compare their work with it. The ref also keeps the history for next time.
                await git.attempt(
                    clone.path, "update-ref", f"refs/heads/{job.base_branch}", job.base_tip
                )
            user = re.fullmatch(r"(.*) <(.*)>", job.user)
            if user and self._users.get(clone.path) != job.user:
                await git.run(clone.path, "config", "--", "user.name", user[1])
                await git.run(clone.path, "config", "--", "user.email", user[2])
                self._users[clone.path] = job.user

    async def _create(self, job: Sync, worktree: Worktree) -> Files:
        write_whole(self._records / f"{job.twin.task}.json", protocol.encode(job.twin))
        self._adopt(job.twin)
        head = job.files.heads[0]
        await worktree.create(head, job.twin.branch)
        clean = Files((head,), await worktree.repository.tree_of(head) or "")
        if clean != job.files:
            with worktree.remodelling():
                await files.apply(worktree, job.twin.branch, clean, job.files, staged=True)
        return job.files

    async def _merge(self, job: Sync, worktree: Worktree) -> Files:
        async def once() -> Files:
            now = await files.look(worktree)
            merged = await files.combine(worktree.repository, job.base or now, now, job.files)
            if merged != now:
                await files.apply(worktree, job.twin.branch, now, merged, staged=False)
            return merged

        for _ in range(_TRIES - 1):
            with suppress(Refusal):  # the agent has written the same file meanwhile
                return await once()
        return await once()

    async def _send(self, call: str, clone: Repository, job: Sync, result: Files) -> None:
        theirs = await files.carrier(clone, job.files)
        tip = await files.carrier(clone, result, theirs)
        with tempfile.TemporaryDirectory(dir=self._settings.home) as folder:
            file = Path(folder, "bundle")
            await bundles.write(clone, file, f"{job.twin.task}/sent", tip, [theirs, job.base_tip])
            if file.stat().st_size > protocol.MAX_BUNDLE_BYTES:
                remedy = "Have the agent delete or ignore its large files."
                raise too_large("The task's new work", protocol.MAX_BUNDLE_BYTES, remedy)
            await self._uplink.insist("PUT", f"/calls/{call}/bundle", file.read_bytes())

    def _watch(self, twin: Twin) -> None:
        if twin.task not in self._watching:
            self._watching[twin.task] = asyncio.create_task(self._report_changes(twin))

    async def _report_changes(self, twin: Twin) -> None:
        watch = WorktreeWatch(self._events, self.worktree(twin).path)
        try:
            while True:
                with suppress(Refusal, OSError):
                    await watch.changed()
                    await self._uplink.report(protocol.Changed(twin.task))
                await asyncio.sleep(_REST_SECONDS)
        finally:
            watch.close()


async def _make_clone(clone: Repository, job: Sync) -> None:
    clone.path.mkdir(parents=True, exist_ok=True)
    hashes = f"--object-format={'sha1' if len(job.base_tip) == 40 else 'sha256'}"
    await git.run(clone.path, "init", "-q", "--bare", hashes)
    for name, value in _NO_LFS.items():
        await git.run(clone.path, "config", f"filter.lfs.{name}", value)
    (clone.path / "iwf-ready").touch()


async def _copy_in(worktree: Worktree, copied: list[protocol.Copied]) -> bool:
    """The workspace's copied files. One that is there already may have been edited, and stays."""
    root, new = worktree.path.resolve(), {}
    for file in copied:
        path = root / (name := os.fsdecode(file.name))
        if not os.path.lexists(path) and path.parent.resolve().is_relative_to(root):
            new[name] = file
    if new:
        await worktree.placed.add(list(new), for_good=True)
    for name, file in new.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch(file.mode | 0o200)
        (root / name).write_bytes(file.content)
    return bool(new)
