"""Stopping agents that outlived their server."""

import asyncio

from ..api.system import StopServer
from ..engine.engine import Engine
from ..settings import Settings


def stop_agents(settings: Settings) -> None:
    async def stop() -> None:
        engine = Engine(settings)
        try:
            await engine.call(StopServer(agents=True))
        finally:
            engine.close()

    asyncio.run(stop())
