"""Starting and stopping previews."""

import asyncio
import secrets
import socket
from collections.abc import Callable
from dataclasses import dataclass, field

from ..api import preview as api
from ..api.files import Rooted
from ..api.task import Task
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from ..files.service import Files
from ..host.process import MARKER, Process
from ..lifecycle.transitions import CLOSED
from ..network.addresses import checked_url
from ..terminal.pty import Pty
from ..terminal.service import Terminals
from ..workspaces.service import Workspaces
from .reaper import reaped_with_server

_SIZE = 30, 120
_ANY_TASK = "any-task"


@dataclass
class Run:
    marker: str
    """In the environment of all that the command starts."""
    port: int
    terminal: Pty
    stopped: bool = False
    ending: "asyncio.Task[None] | None" = None
    relays: dict[str, tuple[int, Callable[[], None]]] = field(default_factory=dict)
    """For each of this machine's addresses, a relay's port and what closes it."""

    @property
    def running(self) -> bool:
        return not self.stopped and self.terminal.status is None


class Previews(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.runs: dict[str, Run] = {}
        named = engine.settings.get("PREVIEW_URL")
        self.proxy_url = _checked_proxy_url(named) if named else None
        """The origin that a proxy passes on for previews. `*` stands for a task's id."""

    def open(self) -> None:
        self.ledger.watchers.append(self._stop_with_task)

    @handles(api.StartPreview)
    async def start(self, request: api.StartPreview) -> api.Preview:
        folder = await self.engine.service(Files).root(Rooted(task=request.id))
        task, terminals = self.ledger[request.id], self.engine.service(Terminals)
        if task.state in CLOSED:
            raise Refusal(f"Task {task.id} is {task.state}.", "Only open tasks have a preview.")
        if not (command := self._command(task)):
            raise Refusal(
                f"{task.workspace} has no run command.",
                "Set one that listens on $PORT: iwf workspace add PATH --run COMMAND",
            )
        if earlier := self.runs.get(task.id):
            if earlier.running:
                return self._describe(task)
            terminals.forget(earlier.terminal)
        host, marker = self.engine.host_of(task), f"preview-{task.id}-{secrets.token_hex(8)}"
        port = self._free_port()
        env = {"PORT": str(port), "BROWSER": "none", MARKER: marker}
        argv = host.sandboxed(task, ["/bin/sh", "-c", command])
        run = Run(marker, port, terminals.add(Pty(argv, folder, env, _SIZE)))
        run.ending = self.engine.spawn(self._tidy_up_after(run, host.process(marker)))
        self.runs[task.id] = run
        self.engine.changes.publish("preview")
        return self._describe(task)

    @handles(api.ShowPreview)
    async def show(self, request: api.ShowPreview) -> api.Preview:
        return self._describe(self.ledger[request.id])

    @handles(api.StopPreview)
    async def stop(self, request: api.StopPreview) -> api.Preview:
        task = self.ledger[request.id]
        if (run := self.runs.get(task.id)) and run.ending:
            _stop(run)
            await asyncio.shield(run.ending)
        return self._describe(task)

    async def _tidy_up_after(self, run: Run, leftovers: Process) -> None:
        with reaped_with_server(run.marker):
            await run.terminal.until(lambda: not run.running)
            for _, close in run.relays.values():
                close()
            await leftovers.stop()
        self.engine.changes.publish("preview")

    def _describe(self, task: Task) -> api.Preview:
        shown = api.Preview(task.id, self._command(task))
        if run := self.runs.get(task.id):
            shown.running, shown.terminal = run.running, run.terminal.id
            shown.status = None if run.stopped else run.terminal.status
            if run.running:
                # A name of its own keeps its cookies apart from iwf's and other previews'.
                shown.port, shown.url = run.port, f"http://{task.id}.localhost:{run.port}/"
        return shown

    def _command(self, task: Task) -> str:
        return self.engine.service(Workspaces).by_name[task.workspace].run

    def _free_port(self) -> int:
        """A preview that is still starting has not bound its port yet."""
        promised = {run.port for run in self.runs.values() if run.running}
        while True:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                if (port := int(probe.getsockname()[1])) not in promised:
                    return port

    def _stop_with_task(self, old: Task | None, new: Task | None) -> None:
        if old and (not new or new.state in CLOSED) and (run := self.runs.pop(old.id, None)):
            _stop(run)
            self.engine.service(Terminals).forget(run.terminal)


def _checked_proxy_url(text: str) -> str:
    url = checked_url(text.replace("*", _ANY_TASK, 1), "IWF_PREVIEW_URL")
    if url.count("/") > 2:
        raise invalid("IWF_PREVIEW_URL has a path.", "Give it a name or a port of its own instead.")
    return url.replace(_ANY_TASK, "*")


def _stop(run: Run) -> None:
    run.stopped = run.stopped or run.running
    run.terminal.hang_up()
    run.terminal.notify()
