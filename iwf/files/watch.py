"""Being told by the kernel that a checkout's files have changed, for as long as somebody asks."""

import asyncio
import logging
import os
import time
from pathlib import Path

from ..engine.changes import Signal
from ..errors import Refusal
from ..git import command as git

LINGER_SECONDS = 10
_QUIET_MS = 50
_LONGEST_BURST_MS = 500

log = logging.getLogger(__name__)


class Watch(Signal):
    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root = root
        self.revision = 0
        self.ended = False
        self._waiting = 0
        self._stop = asyncio.Event()
        self._linger: asyncio.TimerHandle | None = None

    async def wait(self, after: int, seconds: float) -> int:
        self._waiting += 1
        try:
            await self.until(lambda: self.revision not in (0, after), seconds)
        finally:
            self._waiting -= 1
            if self._linger:
                self._linger.cancel()
            self._linger = asyncio.get_running_loop().call_later(
                LINGER_SECONDS, self._end_if_unused
            )
        return self.revision

    async def run(self) -> None:
        try:
            while not self.ended:
                try:
                    await self._follow(await self._folders())
                except FileNotFoundError:
                    continue  # a folder went between listing and watching
        except (Refusal, OSError) as error:
            if self.root.exists():
                log.warning("Edits in %s will not show by themselves: %s", self.root, error)
            self._changed()
            await self._stop.wait()

    def end(self) -> None:
        self.ended = True
        self._stop.set()

    async def _follow(self, folders: set[str]) -> None:
        """Returns when other folders are to be watched."""
        from watchfiles import Change, awatch

        # This runs once the kernel watches, and stands for whatever happened before that.
        asyncio.get_running_loop().call_soon(self._changed)
        edits = awatch(
            *folders,
            watch_filter=lambda _, path: not path.endswith(("/index.lock", "/.git")),
            debounce=_LONGEST_BURST_MS,
            step=_QUIET_MS,
            stop_event=self._stop,
            force_polling=False,
            recursive=False,
            ignore_permission_denied=True,
        )
        async for batch in edits:
            if any(
                path.endswith("/.gitignore")
                or (path in folders if change is Change.deleted else _is_new(path, folders))
                for change, path in batch
            ):
                await edits.aclose()
                return
            self._changed()

    async def _folders(self) -> set[str]:
        """Not the ignored ones: dependencies alone can use up all of the kernel's watches."""
        args = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        ignored, own = await asyncio.gather(
            git.run(self.root, *args), git.run(self.root, "rev-parse", "--absolute-git-dir")
        )
        skipped = {f"{self.root}/{name}" for name in os.fsdecode(ignored.stdout).split("\0")}

        def walk() -> set[str]:
            found = {own.text}  # a commit changes each file's status
            for parent, names, _ in os.walk(self.root):
                found.add(parent)
                names[:] = [n for n in names if n != ".git" and f"{parent}/{n}/" not in skipped]
            # The watcher takes only names that are valid UTF-8.
            return {path for path in found if path == path.encode(errors="replace").decode()}

        return await asyncio.to_thread(walk)

    def _changed(self) -> None:
        self.revision = max(self.revision + 1, time.time_ns() // 1000)
        self.notify()

    def _end_if_unused(self) -> None:
        if not self._waiting:
            self.end()


def _is_new(path: str, folders: set[str]) -> bool:
    return path not in folders and Path(path).is_dir()
