"""What one web server serves: a data folder's engine, its own or another process's."""

import asyncio
import os
from typing import NoReturn

from ..access.keys import Keys
from ..api.operation import Operation, Result
from ..client.server import Server, announce
from ..client.transport import RemoteGateway
from ..engine.engine import Engine, calling_agent
from ..settings import Settings


class Site:
    def __init__(self, settings: Settings) -> None:
        settings.make_home()
        self.settings = settings
        self.keys = Keys(settings.home)
        self.engine: Engine | None = None
        self._remote = RemoteGateway(settings)

    def login_url(self, url: str) -> str:
        return f"{url}/login?token={self.keys.token}"

    def host(self, engine: Engine, url: str) -> Server:
        """Serve this engine, and tell clients where."""
        self.engine = engine
        self.keys = engine.keys
        server = Server(os.getpid(), url, self.login_url(url), self.keys.token)
        announce(self.settings, server)
        return server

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
