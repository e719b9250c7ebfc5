"""What one web server serves: a data folder's engine, its own or another process's."""

import asyncio
import os
import time
from collections.abc import Coroutine
from contextlib import suppress
from contextvars import Context
from typing import Any, NamedTuple, NoReturn
from weakref import WeakKeyDictionary

from tornado.httputil import HTTPServerRequest
from tornado.iostream import IOStream

from ..access.codes import Attempts, Codes, code_link
from ..access.keys import Keys, same
from ..access.service import Access
from ..api.access import NewSignInCode, ReadRoster, Roster, TouchDevice
from ..api.operation import Operation, Result
from ..api.system import ReadChanges
from ..client.server import Server, announce
from ..client.transport import RemoteGateway
from ..engine.engine import Engine, calling_agent
from ..errors import Refusal, unavailable
from ..network.listener import Accept
from ..network.service import Network
from ..settings import Settings

_TOUCH_SECONDS = 60
_RETRY_SECONDS = 1
_UNKNOWN = Roster()


class Caller(NamedTuple):
    """Who sent a request: a browser, a task's agent or the token's holder. Empty if unknown."""

    device: str | None = None
    agent: str | None = None
    token: str | None = None


class Site:
    def __init__(self, settings: Settings) -> None:
        settings.make_home()
        self.settings = settings
        self.keys = Keys(settings.home)
        self.roster = _UNKNOWN
        self.engine: Engine | None = None
        self.claims = Codes()
        """Each lets the page that follows a sign-in carry the device's key, once."""
        self.wrong_codes, self.wrong_tokens = Attempts(), Attempts()
        self._remote = RemoteGateway(settings)
        self._websockets: WeakKeyDictionary[IOStream, Caller] = WeakKeyDictionary()
        self._touched: dict[str, float] = {}
        self._background: set[asyncio.Task[None]] = set()

    def host(self, engine: Engine, url: str, accept: Accept | None = None) -> Server:
        """Serve this engine, and tell clients where. `accept` lets it listen on more addresses."""
        self.engine = engine
        self.keys = engine.keys
        access = engine.service(Access)
        announced = None

        def follow() -> Server:
            nonlocal announced
            self._adopt(access.roster())
            if (server := self.server_at(url)) != announced:
                announce(self.settings, announced := server)
            return server

        access.watchers.append(follow)
        engine.service(Network).serve(url, accept)
        return follow()

    def server_at(self, url: str) -> Server:
        token = self.keys.token
        return Server(os.getpid(), url, f"{url}/login?token={token}", token)

    async def new_link(self, url: str) -> str:
        return code_link(url, await self.call(NewSignInCode()))

    async def relay(self) -> NoReturn:
        """Keep up with the sign-ins and revocations of an engine in another process."""
        number = 0
        while True:
            try:
                changes = await self.call(ReadChanges(number, wait=300, task=""))
                if changes.reset or "access" in changes.topics:
                    await self.catch_up()
                number = changes.number
            except Refusal:
                number = 0
                await asyncio.sleep(_RETRY_SECONDS)

    async def catch_up(self) -> None:
        if not self.engine:
            self.keys = Keys(self.settings.home)
            self._adopt(await self.call(ReadRoster()))

    def honours(self, caller: Caller) -> bool:
        """Whether a genuine credential has not been revoked."""
        if caller.token:
            return same(caller.token, self.keys.token)
        return bool(caller.agent) or caller.device in self.roster.devices

    def device_of(self, request: HTTPServerRequest) -> str | None:
        """The paired device whose cookie this is. That is only half of its credential."""
        cookie = request.cookies.get(self.keys.cookie_name)
        device = self.keys.device_of(cookie.value) if cookie else None
        if device and self.roster is _UNKNOWN:  # an open page would take a 401 for a revocation
            raise unavailable("iwf is starting.", "Try again in a moment.")
        return device if device in self.roster.devices else None

    def welcome(self, caller: Caller, request: HTTPServerRequest) -> None:
        if "Upgrade" in request.headers and (
            websocket := getattr(request.connection, "stream", None)
        ):
            websocket.set_nodelay(True)
            self._websockets[websocket] = caller
        if caller.device and time.time() - self._touched.get(caller.device, 0) > _TOUCH_SECONDS:
            self._touched[caller.device] = time.time()
            self.spawn(self._touch(caller.device))

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._background.add(task := asyncio.create_task(work, context=Context()))
        task.add_done_callback(self._background.discard)

    async def exit_when_asked(self, engine: Engine) -> NoReturn:
        await engine.stop_requested.wait()
        await asyncio.sleep(0.05)  # lets the reply to `iwf stop` go out
        engine.close()
        # All that matters is stored. Exiting at once frees the port together with the address
        # file's lock, and does not wait for threads that wait for a hook.
        os._exit(0)

    async def call(self, request: Operation[Result]) -> Result:
        if self.engine:
            return await self.engine.call(request)
        agent = calling_agent.get()
        return await self._remote.call(request, self.keys.agent_token(agent) if agent else "")

    def _adopt(self, roster: Roster) -> None:
        if self.roster.devices - roster.devices:
            self.claims.clear()
        self.roster = roster
        for websocket, caller in list(self._websockets.items()):
            if not self.honours(caller):
                websocket.close()

    async def _touch(self, device_id: str) -> None:
        with suppress(Refusal):
            await self.call(TouchDevice(device_id))
