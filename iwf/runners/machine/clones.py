"""A runner's cached clones. Each keeps a spare checkout, so that a task need not wait for one."""

import asyncio
import logging
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ...errors import Refusal, too_large
from ...git import command as git
from ...git.repository import Repository
from ...git.worktree import Worktree
from ...settings import Settings
from .. import bundles, protocol
from ..protocol import Files, Sync
from .uplink import Uplink

# Large files stay pointers, as no bundle holds what they point at.
_NO_LFS = {"process": "", "smudge": "cat", "clean": "cat", "required": "false"}
_CALM_SECONDS = 1.1
"""Git reads a file anew for as long as it dates from the same second as the index."""
log = logging.getLogger(__name__)


class Clones:
    def __init__(self, settings: Settings, uplink: Uplink) -> None:
        self._settings, self._uplink = settings, uplink
        self._transfers = bundles.Transfers(settings.home)
        self._turns: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._users: dict[Path, str] = {}
        self._preparing: dict[Path, asyncio.Task[None]] = {}
        self._spares: dict[Path, str] = {}
        """The commit of each one that is ready."""

    def named(self, name: str) -> Repository:
        return Repository(self._settings.home / "clones" / f"{name}.git")

    async def fetch(self, call: str, job: Sync) -> None:
        """See that the clone has all that the job names."""
        clone = self.named(job.twin.repository)
        async with self._turns[clone.path]:
            if not (clone.path / "iwf-ready").exists():
                await self._create(clone, job)
            if job.shallow:
                file = clone.path / "shallow"
                ends = {*job.shallow, *(file.read_text().split() if file.exists() else ())}
                file.write_text("".join(f"{end}\n" for end in sorted(ends)))
            base = job.base.heads if job.base else ()
            if not await bundles.holds(clone, job.files, job.base_tip, *job.mentioned, *base):
                await self._download(call, clone)
            # Agents compare their work with it. The ref also keeps the history for next time.
            for ref, commit in (job.refs | {f"refs/heads/{job.base_branch}": job.base_tip}).items():
                await git.attempt(clone.path, "update-ref", ref, commit)
            user = re.fullmatch(r"(.*) <(.*)>", job.user)
            if user and self._users.get(clone.path) != job.user:
                await git.run(clone.path, "config", "--", "user.name", user[1])
                await git.run(clone.path, "config", "--", "user.email", user[2])
                self._users[clone.path] = job.user

    async def send(self, call: str, job: Sync, result: Files) -> None:
        clone = self.named(job.twin.repository)
        with self._transfers.folder() as folder:
            file = await bundles.pack(clone, job, result, Path(folder))
            if file.stat().st_size > protocol.MAX_PACK_BYTES:
                raise too_large("The task's new work", protocol.MAX_PACK_BYTES, bundles.SHRINK)
            await self._uplink.insist("PUT", f"/calls/{call}/pack", file)

    async def delete_refs(self, clone: Repository, *names: str) -> None:
        # Not during a fetch, which has told the server that it has them.
        async with self._turns[clone.path], clone.worktree_lock:
            commands = "".join(f"delete {name}\n" for name in names).encode()
            await git.attempt(clone.path, "update-ref", "--stdin", stdin=commands)
            await git.attempt(clone.path, "gc", "--auto", "--quiet")

    async def check_out(self, worktree: Worktree, commit: str, branch: str) -> None:
        spare = Worktree(worktree.repository, worktree.path.with_name("_spare"))
        at = self._spares.pop(spare.path, None)
        if not (at and await _hand_over(spare, worktree, commit if at != commit else None, branch)):
            await worktree.create(commit, branch)
        if spare.path not in self._preparing:
            self._preparing[spare.path] = asyncio.create_task(self._prepare(spare, commit))

    async def _prepare(self, spare: Worktree, commit: str) -> None:
        try:
            await asyncio.sleep(_CALM_SECONDS)  # the agent's start comes first
            await spare.reset(commit)
            await asyncio.sleep(_CALM_SECONDS)
            await git.attempt(spare.path, "update-index", "-q", "--refresh", "--force-write-index")
            self._spares[spare.path] = commit
        except (Refusal, OSError) as error:
            log.warning("No spare worktree was made: %s", error)
        finally:
            del self._preparing[spare.path]

    async def _create(self, clone: Repository, job: Sync) -> None:
        clone.path.mkdir(parents=True, exist_ok=True)
        hashes = f"--object-format={'sha1' if len(job.base_tip) == 40 else 'sha256'}"
        await git.run(clone.path, "init", "-q", "--bare", hashes)
        for name, value in _NO_LFS.items():
            await git.run(clone.path, "config", f"filter.lfs.{name}", value)
        self._users.pop(clone.path, None)
        (clone.path / "iwf-ready").touch()

    async def _download(self, call: str, clone: Repository) -> None:
        tips = await git.run(clone.path, "for-each-ref", "--format=%(objectname)")
        known = protocol.encode(sorted(set(tips.text.split())))
        with self._transfers.folder() as folder:
            file = Path(folder, "bundle")
            await self._uplink.insist("POST", f"/calls/{call}/bundle", known, file)
            await bundles.read(clone, file)


async def _hand_over(spare: Worktree, worktree: Worktree, commit: str | None, branch: str) -> bool:
    """If this fails, the folder counts as half built."""
    if worktree.path.exists() or not spare.exists:
        return False
    with suppress(Refusal), worktree.remodelling():
        async with spare.repository.worktree_lock:
            await git.run(spare.repository.path, "worktree", "move", spare.path, worktree.path)
        if commit:
            await worktree.move_to(commit)
        await worktree.begin_branch(branch)
    return worktree.exists
