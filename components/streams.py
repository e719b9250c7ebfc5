"""Feeds that follow several things at once."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from typing import Any

from iwf.api.files import WaitForEdits
from iwf.api.operation import Gateway

from .base import WAIT_SECONDS


async def together(*work: Coroutine[Any, Any, None]) -> None:
    """Run all until one fails. Unlike a task group, this raises that failure as it is."""
    running = [asyncio.create_task(part) for part in work]
    try:
        await asyncio.gather(*running)
    finally:
        for task in running:
            task.cancel()


async def edits(gateway: Gateway, **root: Any) -> AsyncIterator[None]:
    """Yields once the folder is watched, and after each burst of edits in it."""
    request = WaitForEdits(wait=WAIT_SECONDS, **root)
    while True:
        if (revision := await gateway.call(request)) != request.after:
            request.after = revision
            yield
