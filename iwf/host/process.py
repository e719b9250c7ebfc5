"""A detached process, known only by the files in its folder, so that any server can take it up."""

import asyncio
import io
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal

import psutil

from . import headroom
from .environment import user_environment
from .watch import FileWatcher

MARKER = "IWF_LAUNCH"
SPARED = "IWF_HOME"
"""With this and no marker, it is a server that an agent's command started, and it stays."""
LOST = -1
"""The status of a process that vanished without recording one, as in a reboot."""
GRACE_SECONDS = 3.0

Stream = Literal["stdout", "stderr"]
_STREAMS: tuple[Stream, ...] = ("stdout", "stderr")
_OWN_TOOL_SERVER = ["-m", "iwf", "mcp"]
_SUPERVISOR = Path(__file__).with_name("supervise.sh")


class Process:
    def __init__(self, folder: Path, watcher: FileWatcher, extra_path: Path) -> None:
        self.folder = folder
        self._watcher = watcher
        self._extra_path = extra_path
        self._child: subprocess.Popen[bytes] | None = None
        self._following = ExitStack()
        self._streams: dict[Stream, int] = {}
        self._gone = self._stopped = False
        self._heard_at = time.monotonic()
        self.lacked_room = False
        """The disk has been too full for it to print."""

    def afresh(self) -> "Process":
        return Process(self.folder, self._watcher, self._extra_path)

    def spawn(
        self,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str],
        stdin: bytes | None = None,
        without: Collection[str] = (),
    ) -> None:
        """Start it, unless that was done before. With `stdin`, it reads that and then the end."""
        if (self.folder / "pid").exists():
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        for name in (*_STREAMS, "exit"):
            (self.folder / name).touch()
            headroom.set_aside(self.folder / name, 1 if name == "exit" else headroom.AHEAD_BYTES)
        for name in ("alive", "bell") if stdin is not None else ("alive", "bell", "stdin"):
            with suppress(FileExistsError):
                os.mkfifo(self.folder / name, 0o600)
        if stdin is not None:
            (self.folder / "stdin").write_bytes(stdin)
        full_env = user_environment(without) | dict(env) | {MARKER: self.folder.name, "PWD": cwd}
        full_env["PATH"] = f"{full_env.get('PATH', os.defpath)}{os.pathsep}{self._extra_path}"
        # Opened here and inherited, so that they are held from the first instant.
        with ExitStack() as opened:
            alive, bell = (self._open(opened, name, os.O_RDWR) for name in ("alive", "bell"))
            self._child = subprocess.Popen(
                ["/bin/sh", _SUPERVISOR, self.folder, *argv],
                cwd=cwd,
                env=full_env,
                stdin=alive,
                stdout=bell,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def localised(self, text: str) -> str:
        """The text with the server's paths as this process knows them."""
        return text

    def stage(self, number: int, data: bytes) -> None:
        """Prepare the numbered piece of input. Nothing is sent until it is released."""
        (self.folder / f"input-{number}").write_bytes(data)

    def release(self, count: int) -> None:
        """Let it read the first `count` pieces of input. Safe to repeat."""
        # No reader means that it has ended, which its follower is about to learn.
        with suppress(OSError), ExitStack() as opened:
            os.write(self._open(opened, "bell", os.O_WRONLY | os.O_NONBLOCK), b"%d\n" % count)

    def follow(self, callback: Callable[[], None]) -> None:
        """Call back whenever there is more output, and when it ends."""
        loop = asyncio.get_running_loop()
        try:
            for stream in _STREAMS:
                self._streams[stream] = self._open(self._following, stream, os.O_RDONLY)
            alive = self._open(self._following, "alive", os.O_RDONLY | os.O_NONBLOCK)
        except FileNotFoundError:
            self._gone = True
            return

        def ended() -> None:
            loop.remove_reader(alive)
            self._gone = True
            callback()

        for stream in self._streams:
            key = self._watcher.watch(self.folder / stream, callback)
            self._following.callback(self._watcher.forget, key)
        loop.add_reader(alive, ended)
        self._following.callback(loop.remove_reader, alive)
        self._gone = not self._supervised()

    def unfollow(self) -> None:
        self._streams.clear()
        with suppress(OSError):  # the kernel drops the watch on a deleted file by itself
            self._following.close()

    def read(self, stream: Stream, offset: int, size: int) -> bytes:
        data = os.pread(self._streams[stream], size, offset) if stream in self._streams else b""
        if data:
            self._heard_at = time.monotonic()
            self._keep_room(stream)
        return data

    def _keep_room(self, stream: Stream) -> None:
        if not self._stopped:
            self.lacked_room |= not headroom.keep_ahead(self.folder / stream, self._streams[stream])

    @property
    def status(self) -> int | None:
        """The exit status, LOST, or None while it runs."""
        if not self._gone:
            return None
        return LOST if (recorded := self._number("exit")) is None else recorded

    @property
    def heard_at(self) -> float:
        """When its output was last read, by the monotonic clock."""
        return self._heard_at

    def environment(self) -> dict[str, str] | None:
        """What it was started with, for as long as it runs."""
        with suppress(psutil.Error, OSError):
            if self._supervised() and (leader := self._number("pid")):
                return psutil.Process(leader).environ()
        return None

    async def has_commands(self) -> bool:
        """Agent CLIs give each shell command a session of its own. Few tool servers get one."""
        own = self._number("pid")
        for member in await asyncio.to_thread(self._members):
            with suppress(OSError, psutil.Error):
                if os.getsid(member.pid) != own and member.cmdline()[-3:] != _OWN_TOOL_SERVER:
                    return True
        return False

    def erase_output(self) -> None:
        for pattern in ("std*", "input-*"):
            for path in self.folder.glob(pattern):
                path.unlink(missing_ok=True)

    async def stop(self) -> None:
        """End it and everything it started: politely, then by force. Returns when all are gone."""
        await asyncio.to_thread(self._end_all)
        self._gone = self._stopped = True
        for stream in _STREAMS:
            headroom.give_back(self.folder / stream)

    def _end_all(self) -> None:
        known = self._members()  # first, while a child with no marker still has its parent
        for signum in (signal.SIGTERM, signal.SIGKILL):
            # While the supervisor lives, its number cannot belong to anybody else.
            if self._supervised() and (leader := self._number("pid")):
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(leader, signum)
            deadline = time.monotonic() + GRACE_SECONDS
            while (
                members := [*filter(_runs, known)] or self._members()
            ) and time.monotonic() < deadline:
                for member in members:
                    with suppress(psutil.Error):
                        member.send_signal(signum)
                while any(map(_runs, members)) and time.monotonic() < deadline:
                    time.sleep(0.01)
            if not members:
                break
        if self._child:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(GRACE_SECONDS)

    def _members(self) -> list[psutil.Process]:
        """Agents start commands in new sessions, so only the inherited marker finds them all.

        One that has cleared its environment is known by its parent.
        """
        if sys.platform == "linux" and not _in_any_environment(f"{MARKER}={self.folder.name}"):
            return []  # as after most launches, and known in a tenth of the time
        marked, unmarked = [], defaultdict(list)
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if (marker := (env := process.environ()).get(MARKER)) == self.folder.name:
                    marked.append(process)
                elif not marker and SPARED not in env:
                    unmarked[process.ppid()].append(process)
        for member in marked:
            marked += unmarked.pop(member.pid, ())
        return [member for member in marked if member.pid != os.getpid() and _runs(member)]

    def _supervised(self) -> bool:
        try:
            with ExitStack() as opened:
                os.read(self._open(opened, "alive", os.O_RDONLY | os.O_NONBLOCK), 1)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def _number(self, name: str) -> int | None:
        try:
            return int((self.folder / name).read_text())
        except (FileNotFoundError, ValueError):
            return None

    def _open(self, owner: ExitStack, name: str, flags: int) -> int:
        descriptor = os.open(self.folder / name, flags)
        owner.callback(os.close, descriptor)
        return descriptor


def _in_any_environment(entry: str) -> bool:
    wanted = os.fsencode(entry)
    for pid in psutil.pids():
        with suppress(OSError), io.FileIO(f"/proc/{pid}/environ") as environment:
            if wanted in environment.readall():
                return True
    return False


def _runs(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
