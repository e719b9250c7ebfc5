"""Files that a set-up or a check left in a worktree. They are nobody's work, so iwf ignores them.

The list is kept in the worktree's own git folder: the repository's settings are not touched.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ..writing import write_whole
from . import command as git

_FOR_GOOD = 0
_MANY = 200


class Placed:
    def __init__(self, root: Path, git_folder: Path) -> None:
        self._root = root
        self._list = git_folder / "iwf-placed"
        self._patterns = git_folder / "iwf-exclude"

    @property
    def for_good(self) -> list[str]:
        """What is never committed, even if the agent adds it."""
        return [name for name, stamp in self._read().items() if stamp == _FOR_GOOD]

    @property
    def names(self) -> list[str]:
        return list(self._read())

    @property
    def version(self) -> int:
        return self._list.stat().st_mtime_ns if self._list.exists() else 0

    async def add(self, names: list[str], for_good: bool) -> None:
        """Unless `for_good`, a file counts as work again once somebody changes it."""
        if len(names) > _MANY:
            names = await self._by_folder(names)
        stamps = {name: _FOR_GOOD if for_good else self._stamp(name) for name in names}
        write_whole(self._list, json.dumps(self._read() | stamps).encode())

    async def yield_to(self, commit: str) -> None:
        """Forget the paths that have become part of the project in `commit`."""
        if stamps := self._read():
            listing = await git.run(self._root, "ls-tree", "-r", "-t", "-z", "--name-only", commit)
            tracked = set(listing.paths)
            kept = {name: stamp for name, stamp in stamps.items() if name not in tracked}
            write_whole(self._list, json.dumps(kept).encode())

    async def ignoring(self) -> dict[str, str]:
        """The environment in which git ignores these files, and all that the user ignores."""
        names = [n for n, stamp in self._read().items() if stamp in (_FOR_GOOD, self._stamp(n))]
        if not names:
            return {}
        named = await git.attempt(self._root, "config", "--path", "core.excludesFile")
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
        users = self._root / named.text if named.ok else usual
        lines = ("\n/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", n).replace("\n", "?") for n in names)
        own = os.fsencode("".join(lines))
        write_whole(self._patterns, (users.read_bytes() if users.is_file() else b"") + own)
        number = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        return {
            "GIT_CONFIG_COUNT": str(number + 1),
            f"GIT_CONFIG_KEY_{number}": "core.excludesFile",
            f"GIT_CONFIG_VALUE_{number}": str(self._patterns),
        }

    async def _by_folder(self, names: list[str]) -> list[str]:
        """Git tries each pattern on each file, so a big new folder is listed as one."""
        args = ("ls-files", "-z", "--others", "--directory", "--exclude-standard")
        new = {Path(name) for name in (await git.run(self._root, *args)).paths}
        tops = {n: next((str(p) for p in Path(n).parents if p in new), n) for n in names}
        sizes = Counter(tops.values())
        return list({top if sizes[top] > _MANY else name for name, top in tops.items()})

    def _read(self) -> dict[str, int]:
        return json.loads(self._list.read_bytes()) if self._list.exists() else {}

    def _stamp(self, name: str) -> int:
        try:
            return (self._root / name).lstat().st_mtime_ns
        except OSError:
            return -1


def listed(paths: Iterable[str]) -> bytes:
    """Input for `--pathspec-from-file=- --pathspec-file-nul`."""
    return b"".join(b":(literal)" + os.fsencode(path) + b"\0" for path in paths)
