"""The terminal interface on a real server, driven by keys and read off its screen."""

import asyncio
import time
from contextlib import asynccontextmanager

from iwf.client.transport import RemoteGateway
from iwf.tui.app import Dashboard


class Terminal:
    def __init__(self, pilot):
        self.app, self.press = pilot.app, pilot.press

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        deadline = time.monotonic() + 40
        while not condition():
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.05)

    async def see(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def do(self, key, shows, *keys):
        """Press a key that opens a dialog, and more keys that close it."""
        await self.press(key)
        await self.see(shows, "Esc c")
        await self.press(*keys)
        await self.until(lambda: len(self.app.screen_stack) == 1)


@asynccontextmanager
async def terminal(iwf, workspace=None, size=(80, 24)):
    app = Dashboard(RemoteGateway(iwf.settings), workspace)
    async with app.run_test(size=size, notifications=True) as pilot:
        yield Terminal(pilot)
