"""Commits travel as what the other side lacks: to a runner as a bundle, and back as a pack.

A pack stands by itself, so that it proves what its sender had. A runner could otherwise build on
any object of the server's whose hash it knows, and would be sent that with the next sync.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import Refusal, too_large
from ..git import command as git
from ..git.objects import present
from ..git.repository import Repository
from .files import carrier
from .protocol import Files, Sync

MAX_WRITTEN_BYTES = 2_000_000_000
SHRINK = "Have the agent delete or ignore its large files."
_BLOCK_BYTES = 4096
_MOST_OBJECTS = MAX_WRITTEN_BYTES // _BLOCK_BYTES
_UNPACK_SECONDS = 120
_LIST_SECONDS = 20


class Transfers:
    """Where they wait. Not in /tmp, which may be memory, and which nobody clears after a crash."""

    def __init__(self, home: Path) -> None:
        self._top = home / "transfers"
        shutil.rmtree(self._top, ignore_errors=True)

    def folder(self) -> "TemporaryDirectory[str]":
        self._top.mkdir(exist_ok=True)
        return TemporaryDirectory(dir=self._top)


async def holds(repository: Repository, files: Files, *commits: str) -> bool:
    names = [*(f"{head}^{{commit}}" for head in (*files.heads, *commits)), f"{files.tree}^{{tree}}"]
    return await present(repository, names) == names


async def write(repository: Repository, job: Sync, known: list[str], file: Path) -> None:
    """All that the job names, without what leads to the commits that are `known`."""
    agreed = [await carrier(repository, job.base)] if job.base else []
    tip = await carrier(repository, job.files, job.base_tip, *job.mentioned, *agreed)
    await git.run(repository.path, "update-ref", ref := f"refs/iwf/{job.twin.task}/sent", tip)
    others = [commit for commit in await present(repository, known) if commit != tip]
    revisions = "".join([f"{ref}\n", *(f"^{commit}\n" for commit in others)]).encode()
    await git.run(repository.path, "bundle", "create", "-q", file, "--stdin", stdin=revisions)


async def read(repository: Repository, file: Path) -> None:
    """Take in the server's bundle."""
    if not (reply := await git.attempt(repository.path, "bundle", "unbundle", file)).ok:
        raise _unusable(reply.complaint)


async def pack(repository: Repository, job: Sync, result: Files, folder: Path) -> Path:
    """What `result` adds to the job, as a file in `folder`."""
    added = await _added(repository, job, result)
    args = ("pack-objects", "-q", "--delta-base-offset", folder / "work")
    return folder / f"work-{(await git.run(repository.path, *args, stdin=added)).text}.pack"


async def unpack(repository: Repository, file: Path) -> set[bytes]:
    """Take in a runner's objects, if they are well formed, and name them. No ref is touched."""
    with file.open("rb") as opened:
        header = opened.read(12)
    if header.startswith(b"PACK") and int.from_bytes(header[8:]) > _MOST_OBJECTS:
        raise _too_much()
    env = {"GIT_ALLOC_LIMIT": str(MAX_WRITTEN_BYTES)}
    # The first fails for a pack that is made of differences from objects outside it.
    for args in (("index-pack", str(file)), ("unpack-objects", "-q", "--strict")):
        reply = await git.attempt(
            repository.path, *args, env=env, stdin=file, seconds=_UNPACK_SECONDS
        )
        if not reply.ok:
            raise _unusable(reply.complaint)
    index = await git.run(repository.path, "show-index", stdin=file.with_suffix(".idx"))
    return {line.split()[1] for line in index.stdout.splitlines()}


async def accounts_for(repository: Repository, job: Sync, result: Files, sent: set[bytes]) -> bool:
    """Whether all of `result` was either given to the runner, or `sent` by it."""
    if not await holds(repository, result):
        return False
    lines = (await _added(repository, job, result)).split(b"\n")[:-1]
    return all(line.partition(b" ")[0] in sent for line in lines)


async def _added(repository: Repository, job: Sync, result: Files) -> bytes:
    """A line for each object. Both sides get the same ones."""
    given = await carrier(repository, job.files)
    tip = await carrier(repository, result, given)
    listing = ("rev-list", "--objects", tip, "--not", given, job.base_tip, "--")
    return (await git.run(repository.path, *listing)).stdout


async def refuse_if_huge(repository: Repository, old: str, new: str) -> None:
    """A small pack can stand for files that would fill the disk."""
    args = ("diff-tree", "-r", "-z", "--no-renames", "--diff-filter=d", old, new)
    entries = (await git.attempt(repository.path, *args, seconds=_LIST_SECONDS)).stdout.split(b"\0")
    blobs = b"".join(entry.split()[3] + b"\n" for entry in entries[:-1:2])
    sizes = await git.run(repository.path, "cat-file", "--batch-check=%(objectsize)", stdin=blobs)
    lines = sizes.text.splitlines()
    if sum(int(size) + _BLOCK_BYTES for size in lines if size.isdecimal()) > MAX_WRITTEN_BYTES:
        raise _too_much()


def _too_much() -> Refusal:
    return too_large("The runner's change to the files", MAX_WRITTEN_BYTES, SHRINK)


def _unusable(complaint: str) -> Refusal:
    return Refusal(
        f"A bundle of commits is corrupt, or could not be stored:\n{complaint}",
        "No file was changed, and the sender keeps its work. Resume the task to try again.",
    )
