"""Being told of changes below a folder: by inotify on Linux, by FSEvents on macOS.

On Linux iwf names each folder itself. A library's recursive watch would also take in every
folder of node_modules, and use up the user's inotify watches.
"""

import asyncio
import errno
import logging
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

Listener = Callable[[str, bool], None]
"""Gets a path relative to the root, and whether it is a folder. The root itself is ""."""

log = logging.getLogger(__name__)

if sys.platform == "linux":
    from inotify_simple import INotify, flags

    _PAUSE_SECONDS = 0.05
    _CHANGES = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE
    _MASK = _CHANGES | flags.MOVED_FROM | flags.MOVED_TO | flags.ONLYDIR | flags.DONT_FOLLOW

    @cache
    def _warn_of_limit() -> None:
        log.warning(
            "No inotify watches are left, so some edits will show only when their turn ends. "
            "Raise fs.inotify.max_user_watches with sysctl."
        )

    class FolderEvents:
        def __init__(self) -> None:
            self._queue = INotify()
            self._folders: dict[int, tuple[Listener, str]] = {}
            self._roots: dict[Path, tuple[Listener, set[int]]] = {}
            self._loop = asyncio.get_running_loop()
            self._pause = self._loop.call_soon(self._listen)

        def watch(self, root: Path, listener: Listener) -> None:
            """Begin with no folders. Whatever was included before is forgotten."""
            self.forget(root)
            self._roots[root] = (listener, set())

        def include(self, root: Path, folder: str) -> None:
            listener, keys = self._roots[root]
            try:
                key = self._queue.add_watch(root / folder, _MASK)
            except OSError as error:  # otherwise it has gone again, which its parent reports
                if error.errno == errno.ENOSPC:
                    _warn_of_limit()
            else:
                keys.add(key)
                self._folders[key] = (listener, folder)

        def forget(self, root: Path) -> None:
            for key in self._roots.pop(root)[1] if root in self._roots else ():
                if self._folders.pop(key, None):
                    try:
                        self._queue.rm_watch(key)
                    except OSError:  # the kernel drops a deleted folder's watch by itself
                        continue

        def close(self) -> None:
            self._pause.cancel()
            self._roots.clear()
            self._loop.remove_reader(self._queue.fileno())
            self._queue.close()

        def _listen(self) -> None:
            self._loop.add_reader(self._queue.fileno(), self._dispatch)

        def _dispatch(self) -> None:
            # The pause lets the kernel fold a flood of writes into one event.
            self._loop.remove_reader(self._queue.fileno())
            self._pause = self._loop.call_later(_PAUSE_SECONDS, self._listen)
            for event in self._queue.read(timeout=0):
                if event.mask & flags.Q_OVERFLOW:
                    for listener, _ in self._roots.values():
                        listener("", True)
                elif event.name and event.wd in self._folders:
                    listener, folder = self._folders[event.wd]
                    path = f"{folder}/{event.name}" if folder else event.name
                    listener(path, bool(event.mask & flags.ISDIR))
else:
    from watchdog import events
    from watchdog.observers import Observer
    from watchdog.observers.api import ObservedWatch

    _CHANGES = (
        *(events.FileCreatedEvent, events.FileDeletedEvent, events.FileModifiedEvent),
        *(events.DirCreatedEvent, events.DirDeletedEvent, events.FileSystemMovedEvent),
    )

    class _Relay(events.FileSystemEventHandler):
        def __init__(self, root: Path, listener: Listener) -> None:
            self.root, self.listener, self.folders = root.resolve(), listener, set[str]()
            self._loop = asyncio.get_running_loop()

        def on_any_event(self, event: events.FileSystemEvent) -> None:
            if not isinstance(event, _CHANGES):
                return
            for whole in filter(None, (event.src_path, event.dest_path)):
                path = os.path.relpath(os.fsdecode(whole), self.root)
                if path.rpartition("/")[0] in self.folders:
                    self._loop.call_soon_threadsafe(self.listener, path, event.is_directory)

    class FolderEvents:
        def __init__(self) -> None:
            self._observer = Observer()
            self._observer.start()
            self._roots: dict[Path, tuple[_Relay, ObservedWatch]] = {}

        def watch(self, root: Path, listener: Listener) -> None:
            self.forget(root)
            relay = _Relay(root, listener)
            watch = self._observer.schedule(relay, str(relay.root), recursive=True)
            self._roots[root] = (relay, watch)

        def include(self, root: Path, folder: str) -> None:
            self._roots[root][0].folders.add(folder)

        def forget(self, root: Path) -> None:
            if root in self._roots:
                self._observer.unschedule(self._roots.pop(root)[1])

        def close(self) -> None:
            self._roots.clear()
            self._observer.stop()


def subfolders(root: Path, folder: str) -> list[str]:
    """Relative to the root. Links are not followed, and git's own folders are left out."""
    try:
        with os.scandir(root / folder) as entries:
            names = [e.name for e in entries if e.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return [f"{folder}/{name}" if folder else name for name in names if name != ".git"]
