"""Commits travel as git bundles, which hold only what the other side lacks."""

from pathlib import Path

from ..errors import Refusal, too_large
from ..git import command as git
from ..git.objects import present
from ..git.repository import Repository
from .protocol import Files

MAX_WRITTEN_BYTES = 2_000_000_000
SHRINK = "Have the agent delete or ignore its large files."
_BLOCK_BYTES = 4096
_UNPACK_SECONDS = 120
_LIST_SECONDS = 20


async def holds(repository: Repository, files: Files, *commits: str) -> bool:
    names = [*(f"{head}^{{commit}}" for head in (*files.heads, *commits)), f"{files.tree}^{{tree}}"]
    return await present(repository, names) == names


async def write(repository: Repository, file: Path, name: str, tip: str, known: list[str]) -> None:
    """All that leads to the commit `tip`, without what leads to those that are `known`."""
    await git.run(repository.path, "update-ref", ref := f"refs/iwf/{name}", tip)
    others = [commit for commit in await present(repository, known) if commit != tip]
    revisions = "".join([f"{ref}\n", *(f"^{commit}\n" for commit in others)]).encode()
    await git.run(repository.path, "bundle", "create", "-q", file, "--stdin", stdin=revisions)


async def read(repository: Repository, file: Path) -> None:
    """Take in the server's bundle."""
    if not (reply := await git.attempt(repository.path, "bundle", "unbundle", file)).ok:
        raise _unusable(reply.complaint)


async def read_untrusted(repository: Repository, bundle: bytes) -> None:
    """Take in a runner's objects, if they are well formed and complete. No ref is touched."""
    header, _, pack = bundle.partition(b"\n\n")
    if not header.startswith((b"# v2 git bundle\n", b"# v3 git bundle\n")):
        raise _unusable("It is not a git bundle.")
    args, env = ("unpack-objects", "-q", "--strict"), {"GIT_ALLOC_LIMIT": str(MAX_WRITTEN_BYTES)}
    reply = await git.attempt(repository.path, *args, env=env, stdin=pack, seconds=_UNPACK_SECONDS)
    if not reply.ok:
        raise _unusable(reply.complaint)


async def refuse_if_huge(repository: Repository, old: str, new: str) -> None:
    """A small bundle can stand for files that would fill the disk."""
    args = ("diff-tree", "-r", "-z", "--no-renames", "--diff-filter=d", old, new)
    entries = (await git.attempt(repository.path, *args, seconds=_LIST_SECONDS)).stdout.split(b"\0")
    blobs = b"".join(entry.split()[3] + b"\n" for entry in entries[:-1:2])
    sizes = await git.run(repository.path, "cat-file", "--batch-check=%(objectsize)", stdin=blobs)
    lines = sizes.text.splitlines()
    if sum(int(size) + _BLOCK_BYTES for size in lines if size.isdecimal()) > MAX_WRITTEN_BYTES:
        raise too_large("The runner's change to the files", MAX_WRITTEN_BYTES, SHRINK)


def _unusable(complaint: str) -> Refusal:
    return Refusal(
        f"A bundle of commits is corrupt, or could not be stored:\n{complaint}",
        "No file was changed, and the sender keeps its work. Resume the task to try again.",
    )
