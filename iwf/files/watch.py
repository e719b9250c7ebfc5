"""Counting the changes to a checkout's files, for as long as somebody asks."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from ..edits.events import FolderEvents
from ..edits.watch import WorktreeWatch
from ..engine.changes import Signal
from ..errors import Refusal
from ..git import command as git

LINGER_SECONDS = 10
_REST_SECONDS = 0.2


class Watch(Signal):
    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root = root
        self._revision = 0
        self._waiting = 0
        self._asked = time.monotonic()

    async def wait(self, after: int, seconds: float) -> int:
        self._waiting += 1
        try:
            await self.until(lambda: self._revision not in (0, after), seconds)
        finally:
            self._waiting -= 1
            self._asked = time.monotonic()
        return self._revision

    async def run(self, events: FolderEvents) -> None:
        """Returns once nobody has asked for a while."""
        files = WorktreeWatch(events, self._root)
        own = Path((await git.attempt(self._root, "rev-parse", "--absolute-git-dir")).text)
        # A commit changes no file, but it changes each one's status.
        if own.is_dir() and own.is_absolute():
            events.watch(own, lambda name, _: files.poke() if name in ("index", "HEAD") else None)
            events.include(own, "")
        following = asyncio.create_task(self._follow(files))
        try:
            while self._waiting or time.monotonic() - self._asked < LINGER_SECONDS:
                await asyncio.sleep(LINGER_SECONDS)
        finally:
            following.cancel()
            files.close()
            events.forget(own)

    async def _follow(self, files: WorktreeWatch) -> None:
        while True:
            with suppress(Refusal, OSError):  # whoever reads the folder next learns what is wrong
                await files.changed()
            self._revision = max(self._revision + 1, time.time_ns() // 1000)
            self.notify()
            await asyncio.sleep(_REST_SECONDS)
