"""A second name for each loose object and LFS file, in a folder that no sandbox can change."""

import asyncio
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from ..git import command as git

_LOOSE = re.compile(r"objects/([0-9a-f]{2})/([0-9a-f]{38}|[0-9a-f]{62})")
_LFS = re.compile(r"lfs/objects/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{64}")


class Links:
    def __init__(self, git_folder: Path) -> None:
        self._real, self._kept = git_folder, git_folder / "iwf-kept"

    async def update(self) -> None:
        """Link what is new, and put back what is gone, unless git has moved it into a pack."""
        gone = await asyncio.to_thread(self._link_new)
        loose = {
            "".join(found.groups()): name for name in gone if (found := _LOOSE.fullmatch(name))
        }
        packed = set()
        if loose:
            ids = "".join(f"{object_id}\n" for object_id in loose).encode()
            # By its folder, as a repository without `objects` is none that git would find.
            reply = await git.attempt(
                self._real, "--git-dir=.", "cat-file", "--batch-check", stdin=ids
            )
            answers = (line.split() for line in reply.text.splitlines())
            packed = {loose[words[0]] for words in answers if words[1] != "missing"}
        await asyncio.to_thread(self._put_back, gone - packed, packed)

    async def release(self) -> None:
        await self.update()
        await asyncio.to_thread(shutil.rmtree, self._kept, ignore_errors=True)

    def _link_new(self) -> set[str]:
        real, kept = _stored(self._real), _stored(self._kept)
        for name in real - kept:
            with suppress(OSError):  # packed meanwhile, or a file system without hard links
                _link(self._real, self._kept, name)
        return kept - real

    def _put_back(self, lost: set[str], packed: set[str]) -> None:
        for name in lost:
            with suppress(FileExistsError):
                _link(self._kept, self._real, name)
        for name in packed:
            (self._kept / name).unlink()


def _stored(top: Path) -> set[str]:
    names = (
        f"{folder[len(str(top)) + 1 :]}/{name}"
        for store in ("objects", "lfs/objects")
        for folder, _, files in os.walk(top / store)
        for name in files
    )
    return {name for name in names if _LOOSE.fullmatch(name) or _LFS.fullmatch(name)}


def _link(source: Path, target: Path, name: str) -> None:
    """The sandbox can put a link in a folder's place, which must not lead iwf elsewhere."""
    for top in (source, target):
        store = (top / name.partition("/")[0]).resolve()
        if not (top / name).resolve().is_relative_to(store):
            return
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    os.link(source / name, target / name, follow_symlinks=False)
