"""A shell for each folder that a person opens one in."""

import os
import pwd
from pathlib import Path

from ..api import terminal as api
from ..api.task import Task
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import missing
from ..files.service import Files
from ..lifecycle.transitions import CLOSED
from .pty import Pty


class Terminals(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._by_id: dict[str, Pty] = {}
        self._shells: dict[Path, Pty] = {}

    def open(self) -> None:
        self.ledger.watchers.append(self._close_with_task)

    def close(self) -> None:
        for terminal in self._by_id.values():
            terminal.hang_up()

    def add(self, terminal: Pty) -> Pty:
        self._by_id[terminal.id] = terminal
        return terminal

    def forget(self, terminal: Pty) -> None:
        terminal.hang_up()
        self._by_id.pop(terminal.id, None)

    @handles(api.OpenTerminal)
    async def open_shell(self, request: api.OpenTerminal) -> str:
        folder = await self.engine.service(Files).root(request)
        if shell := self._shells.get(folder):
            if shell.status is None and shell.id in self._by_id:
                return shell.id
            self.forget(shell)
        program = os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
        env = {"IWF_HOME": str(self.engine.settings.home)}
        size = request.rows, request.columns
        self._shells[folder] = self.add(Pty([program, "-l"], folder, env, size))
        return self._shells[folder].id

    @handles(api.ReadTerminal)
    async def read(self, request: api.ReadTerminal) -> api.Printed:
        return await self._find(request.terminal).read(request.after, request.wait)

    @handles(api.WriteTerminal)
    async def write(self, request: api.WriteTerminal) -> None:
        self._find(request.terminal).write(request.text.encode(errors="replace"))

    @handles(api.ResizeTerminal)
    async def resize(self, request: api.ResizeTerminal) -> None:
        self._find(request.terminal).resize(request.rows, request.columns)

    @handles(api.CloseTerminal)
    async def hang_up(self, request: api.CloseTerminal) -> None:
        self.forget(self._find(request.terminal))

    def _find(self, terminal_id: str) -> Pty:
        if terminal_id not in self._by_id:
            raise missing("This terminal was closed.", "Start a new one.")
        return self._by_id[terminal_id]

    def _close_with_task(self, old: Task | None, new: Task | None) -> None:
        ends = self._shells and old and old.worktree and (not new or new.state in CLOSED)
        if old and ends and (shell := self._shells.pop(Path(str(old.worktree)).resolve(), None)):
            self.forget(shell)
