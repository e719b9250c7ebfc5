"""At most one timer for each task, by the wall clock unless another is given."""

import asyncio
import logging
import time
from collections.abc import Callable

from ..engine.effects import RETRY_SECONDS
from ..errors import Refusal

# The loop's clock stands still while a laptop sleeps.
_LONGEST_WAIT = 300
log = logging.getLogger(__name__)


class Alarms:
    def __init__(self, ring: Callable[[str], None], now: Callable[[], float] = time.time) -> None:
        self._ring, self._now = ring, now
        self._timers: dict[str, asyncio.TimerHandle] = {}

    def set(self, key: str, when: float | None) -> None:
        """Ring at this time, instead of any other. None cancels."""
        if timer := self._timers.pop(key, None):
            timer.cancel()
        if when is not None:
            wait = min(max(when - self._now(), 0), _LONGEST_WAIT)
            self._timers[key] = asyncio.get_running_loop().call_later(wait, self._check, key, when)

    def close(self) -> None:
        for key in list(self._timers):
            self.set(key, None)

    def _check(self, key: str, when: float) -> None:
        if self._now() < when:
            return self.set(key, when)
        del self._timers[key]
        try:
            return self._ring(key)
        except (Refusal, OSError) as error:
            log.warning("A timer of %s waits: %s", key, error)
            return self.set(key, self._now() + RETRY_SECONDS)
