"""The numbered stream of changes that every interface follows."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import suppress


class Signal:
    """Wakes whoever waits for something to become true."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def notify(self) -> None:
        self._event.set()
        self._event.clear()

    async def until(self, condition: Callable[[], object], timeout: float | None = None) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition():
                    await self._event.wait()
        return bool(condition())


class ChangeStream(Signal):
    """Keeps only the latest number of each thing, so a reader who was away gets it once."""

    def __init__(self) -> None:
        super().__init__()
        # Starting from the clock tells an earlier server's numbers from this one's.
        self.first = self.number = time.time_ns() // 1000
        self._latest: dict[tuple[str, str], int] = {}

    def publish(self, topic: str, key: str = "") -> None:
        self.number += 1
        self._latest.pop((topic, key), None)
        self._latest[topic, key] = self.number
        self.notify()

    def knows(self, number: int) -> bool:
        return self.first <= number <= self.number

    def since(self, number: int) -> Iterator[tuple[str, str]]:
        """Topics and keys, newest first."""
        for what, changed in reversed(self._latest.items()):
            if changed <= number:
                return
            yield what
