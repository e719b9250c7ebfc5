"""Being told by the kernel that a file has grown: inotify on Linux, kqueue on macOS."""

import asyncio
import os
import select
import sys
from collections.abc import Callable
from pathlib import Path

# After a burst, wait this long before looking again, so that a flood is read in batches.
_PAUSE_SECONDS = 0.008

if sys.platform == "linux":
    from inotify_simple import INotify, flags

    class _Kernel:
        def __init__(self) -> None:
            self.queue = INotify()

        def add(self, path: Path) -> int:
            return int(self.queue.add_watch(path, flags.MODIFY))

        def remove(self, key: int) -> None:
            self.queue.rm_watch(key)

        def changed(self) -> list[int]:
            return [event.wd for event in self.queue.read(timeout=0)]
else:

    class _Kernel:
        def __init__(self) -> None:
            self.queue = select.kqueue()

        def add(self, path: Path) -> int:
            key = os.open(path, os.O_RDONLY)
            how = select.KQ_EV_ADD | select.KQ_EV_CLEAR
            what = select.KQ_NOTE_WRITE | select.KQ_NOTE_EXTEND
            self.queue.control([select.kevent(key, select.KQ_FILTER_VNODE, how, what)], 0)
            return key

        def remove(self, key: int) -> None:
            os.close(key)

        def changed(self) -> list[int]:
            return [event.ident for event in self.queue.control(None, 1024, 0)]


_OVERFLOW = -1


class FileWatcher:
    def __init__(self) -> None:
        self._kernel = _Kernel()
        self._callbacks: dict[int, Callable[[], None]] = {}
        self._loop = asyncio.get_running_loop()
        self._pause: asyncio.TimerHandle | None = None
        self._listen()

    def watch(self, path: Path, callback: Callable[[], None]) -> int:
        key = self._kernel.add(path)
        self._callbacks[key] = callback
        return key

    def forget(self, key: int) -> None:
        del self._callbacks[key]
        self._kernel.remove(key)

    def close(self) -> None:
        if self._pause:
            self._pause.cancel()
        self._loop.remove_reader(self._kernel.queue.fileno())
        self._kernel.queue.close()

    def _listen(self) -> None:
        self._loop.add_reader(self._kernel.queue.fileno(), self._dispatch)

    def _dispatch(self) -> None:
        self._loop.remove_reader(self._kernel.queue.fileno())
        self._pause = self._loop.call_later(_PAUSE_SECONDS, self._listen)
        changed = set(self._kernel.changed())
        for key in list(self._callbacks) if _OVERFLOW in changed else changed:
            if callback := self._callbacks.get(key):
                self._loop.call_soon(callback)
