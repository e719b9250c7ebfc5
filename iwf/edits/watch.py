"""Waiting for a worktree's files to change, and for a repository's branches to move."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from ..git import command as git
from ..git.ignoring import ignored_among
from .events import FolderEvents, subfolders

_SETTLE_SECONDS = 0.05
# Git compares each name with the whole index, so past this a snapshot is the cheaper question.
_MOST_TO_ASK_ABOUT = 200
_MOST_TO_REMEMBER = 10_000
_FOLDERS_AT_A_TIME = 50


class WorktreeWatch:
    """Ignored folders are not watched, and an ignored file costs one question to git."""

    def __init__(self, events: FolderEvents, root: Path) -> None:
        self._events, self._root = events, root
        self._woken = asyncio.Event()
        self._paths: dict[str, bool] = {}
        self._ignored: set[str] = set()
        self._scanned = self._poked = False
        self.poke()

    def poke(self) -> None:
        """Make `changed` return, although no file may have changed."""
        self._poked = True
        self._woken.set()

    async def changed(self) -> None:
        while True:
            await self._woken.wait()
            await asyncio.sleep(_SETTLE_SECONDS)
            self._woken.clear()
            paths, poked, self._paths, self._poked = self._paths, self._poked, {}, False
            if "" in paths or any(path.endswith(".gitignore") for path in paths):
                self._scanned = False
            elif len(paths) <= _MOST_TO_ASK_ABOUT:
                if len(self._ignored) > _MOST_TO_REMEMBER:
                    self._ignored.clear()
                self._ignored |= await ignored_among(self._root, paths)
            edits = paths.keys() - self._ignored
            folders = [path for path in edits if paths[path]]
            if not (self._root / ".git").exists():
                self.close()
            elif not (self._scanned and all((self._root / path).is_dir() for path in folders)):
                # A folder that has moved away has taken its watches along.
                self._events.watch(self._root, self._note)
                self._ignored.clear()
                await self._scan([""])
                return
            elif folders:
                await self._scan(folders)
            if edits or poked:
                return

    def close(self) -> None:
        self._scanned = False
        self._events.forget(self._root)

    def _note(self, path: str, is_folder: bool) -> None:
        if path not in self._ignored:
            self._paths[path] = is_folder
            self._woken.set()

    async def _scan(self, found: list[str]) -> None:
        """Watch these folders and all below them."""
        self._scanned = False
        listing = await git.attempt(self._root, "ls-tree", "-rdz", "--name-only", "HEAD")
        tracked = {"", *listing.paths}
        while found:
            ignored = await ignored_among(self._root, set(found) - tracked, "--no-index")
            level, found = [folder for folder in found if folder not in ignored], []
            for number, folder in enumerate(level):
                # Watched before it is listed, so that no new folder falls in between.
                self._events.include(self._root, folder)
                found += subfolders(self._root, folder)
                if number % _FOLDERS_AT_A_TIME == 0:
                    await asyncio.sleep(0)
        self._scanned = True


async def watch_branches(
    events: FolderEvents, repository: Path, moved: Callable[[str | None], None]
) -> Path:
    """Call `moved` with a branch's name, or None if it may be any. Returns the watched root."""
    where = ("--path-format=absolute", "--git-path", "reftable", "--git-path", "refs/heads")
    table, loose = map(Path, (await git.run(repository, "rev-parse", *where)).text.split("\n"))
    root = table if table.is_dir() else loose.resolve()

    def include(folder: str) -> None:
        events.include(root, folder)
        for below in subfolders(root, folder):
            include(below)

    def note(path: str, is_folder: bool) -> None:
        if is_folder:
            include(path)
        moved(None if is_folder or root == table else path)

    events.watch(root, note)
    include("")
    return root
