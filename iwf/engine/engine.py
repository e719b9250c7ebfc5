"""The engine: it owns a data folder, and routes operations and effects to the services."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import ExitStack
from contextvars import ContextVar
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from ..access.keys import Keys
from ..api.operation import DECLARED, Operation, Result
from ..api.task import Task
from ..errors import Refusal, forbidden, storage_failed
from ..git.command import wait_for_orphans
from ..host.environment import GIT_LOCATIONS
from ..host.local import Host
from ..lifecycle.transitions import Effect
from ..settings import Settings
from ..store.database import Database
from .changes import ChangeStream
from .effects import EffectRunner
from .ledger import Ledger
from .service import Service, service_types

SomeService = TypeVar("SomeService", bound=Service)
log = logging.getLogger(__name__)

calling_agent: ContextVar[str | None] = ContextVar("calling_agent", default=None)
"""The task whose agent makes the current request. None for the user."""


class FolderInUse(Refusal):
    pass


class Engine:
    """Create it on the event loop that it is to run on, and use it only from there."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.stop_requested = asyncio.Event()
        self._services: dict[type[Service], Any] = {}
        self._handlers: dict[object, Callable[[Any], Awaitable[Any]]] = {}
        self._background: set[asyncio.Task[Any]] = set()
        self.remote_host: Callable[[str], Host] = lambda _: self.local_host
        """A runner's host, by its name."""
        for name in GIT_LOCATIONS:
            os.environ.pop(name, None)
        try:
            with ExitStack() as resources:
                self._open(resources)
                self._resources = resources.pop_all()
        except OSError as error:
            raise storage_failed(error) from error

    def _open(self, resources: ExitStack) -> None:
        home = self.settings.home
        self.settings.make_home()
        try:
            resources.enter_context(FileLock(home / "lock", timeout=0, thread_local=False))
        except Timeout:
            raise FolderInUse(
                f"Another iwf is using {home}.", "Use that one, or end it with: iwf stop"
            ) from None
        self.database = Database(self.settings.database, home / "backups")
        resources.callback(self.database.close)
        self.keys = Keys(home)
        self.changes = ChangeStream()
        self.ledger = Ledger(self.database, self.changes)
        self.local_host = Host(self.settings)
        resources.callback(self.local_host.close)
        self._predecessor_gone = self.spawn(self._outwait_predecessor())
        for kind in service_types():
            self._services[kind] = service = kind(self)
            for name, method in vars(kind).items():
                if hasattr(method, "handles"):
                    self._handlers[method.handles] = getattr(service, name)
        for service in self._services.values():
            service.open()
            resources.callback(service.close)
        runner = EffectRunner(self.ledger, self._perform)
        runner.open()
        resources.callback(runner.close)
        self.ledger.admit()  # into the slots that `iwf stop --agents` left free

    def close(self) -> None:
        """Let go of the data folder. Agents go on."""
        for task in self._background:
            task.cancel()
        self._resources.close()

    def service(self, kind: type[SomeService]) -> SomeService:
        service: SomeService = self._services[kind]
        return service

    def host_of(self, task: Task) -> Host:
        return self.remote_host(task.runs_on) if task.runs_on else self.local_host

    def spawn(self, work: Coroutine[Any, Any, Result]) -> "asyncio.Task[Result]":
        """Run something in the background for as long as the engine runs."""
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task

    async def call(self, request: Operation[Result]) -> Result:
        declaration = DECLARED[type(request)]
        agent = calling_agent.get()
        if agent and not (declaration.for_agents and getattr(request, "id", agent) == agent):
            raise forbidden(
                f"An agent may not use {declaration.name} here.",
                "It can read its own task and propose others; ask the user for the rest.",
            )
        try:
            result: Result = await self._handlers[type(request)](request)
        except OSError as error:
            raise storage_failed(error) from error
        return result

    async def _perform(self, effect: Effect, task: Task) -> None:
        await asyncio.shield(self._predecessor_gone)
        await self.host_of(task).catch_up(task, effect)
        await self._handlers[effect](self.ledger[task.id])

    async def _outwait_predecessor(self) -> None:
        owner = self.settings.home / "owner"
        if self.ledger.pending and owner.exists() and (pid := owner.read_text()).isdecimal():
            await asyncio.to_thread(wait_for_orphans, int(pid))
        try:
            owner.write_text(str(os.getpid()))
        except OSError as error:
            log.warning("%s", storage_failed(error))
