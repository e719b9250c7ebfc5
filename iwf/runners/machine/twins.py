"""The worktree that a runner keeps for each of its tasks."""

import asyncio
import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path

from ...api.task import Task
from ...edits.events import FolderEvents
from ...edits.watch import WorktreeWatch
from ...errors import Refusal
from ...git import command as git
from ...git.worktree import Worktree
from ...host.local import Host
from ...host.sandbox import confined
from ...host.sandbox_git import release_branch
from ...settings import Settings
from ...writing import write_whole
from .. import files, protocol
from ..protocol import Files, Sync, Twin
from .clones import Clones
from .uplink import Uplink

_REST_SECONDS = 0.2
_TRIES = 3
log = logging.getLogger(__name__)


class Twins:
    def __init__(self, settings: Settings, host: Host, uplink: Uplink) -> None:
        self._settings, self._host, self._uplink = settings, host, uplink
        self._records = settings.home / "twins"
        self._records.mkdir(exist_ok=True)
        self._events = FolderEvents()
        self._clones = Clones(settings, uplink)
        self._watching: dict[str, asyncio.Task[None]] = {}
        self.by_task: dict[str, Twin] = {}
        for twin in protocol.read_records(self._records, Twin).values():
            self._adopt(twin)

    def worktree(self, twin: Twin) -> Worktree:
        clone = self._clones.named(twin.repository)
        return Worktree(clone, self._settings.worktrees / twin.repository / twin.task)

    def attachments(self, task_id: str) -> Path:
        return self._settings.home / "attachments" / task_id

    def as_task(self, twin: Twin) -> Task:
        """All that a host needs to know of it."""
        task = Task(id=twin.task, title="", workspace=twin.repository, base="")
        task.worktree, task.branch = str(self.worktree(twin).path), twin.branch
        task.sandbox = twin.sandbox
        return task

    async def sync(self, call: str, job: Sync, busy: bool) -> protocol.Synced:
        twin, worktree = job.twin, self.worktree(job.twin)
        if (old := self.by_task.get(twin.task)) and old.key != twin.key:
            await self.retire(old)
        await self._clones.fetch(call, job)
        if fresh := not worktree.exists:
            result = await self._create(job, worktree)
        else:
            result = await self._merge(job, worktree)
        fresh |= await _copy_in(worktree, job.copied)
        clone, name = worktree.repository, f"{twin.task}/synced"
        if result != job.files:
            await self._clones.send(call, job, result)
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
        await self._clones.delete_refs(clone, f"{own}/synced", f"refs/heads/{twin.branch}")
        release_branch(clone.path, twin.branch)
        shutil.rmtree(self.attachments(twin.task), ignore_errors=True)
        (self._records / f"{twin.task}.json").unlink(missing_ok=True)
        del self.by_task[twin.task]

    def _adopt(self, twin: Twin) -> None:
        self.by_task[twin.task] = twin
        if twin.sandbox:
            self._host.confine(self.as_task(twin))

    async def _create(self, job: Sync, worktree: Worktree) -> Files:
        write_whole(self._records / f"{job.twin.task}.json", protocol.encode(job.twin))
        self._adopt(job.twin)
        await self._clones.check_out(worktree, job.files.heads[0], job.twin.branch)
        if (clean := await files.at_head(worktree)) != job.files:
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
