"""Sign-in codes, which work once, and the limit on guessing them."""

import re
import secrets
import time
from collections import deque
from collections.abc import Callable
from http import HTTPStatus
from math import ceil

from ..errors import Refusal

CODE_SECONDS = 300
WINDOW_SECONDS = 60
FAILURES_PER_ADDRESS = 10
FAILURES_IN_ALL = 100
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_LOOKALIKES = str.maketrans("OIL", "011")

Clock = Callable[[], float]


def code_link(url: str, code: str) -> str:
    return f"{url}/login?code={code}"


class Codes:
    """Sixty bits each: few enough to type, and at 100 guesses a minute far too many to guess."""

    # The wall clock, because the monotonic one stands still while a laptop sleeps.
    def __init__(self, clock: Clock = time.time) -> None:
        self._clock = clock
        self._ends: dict[str, float] = {}

    def new(self) -> str:
        now = self._clock()
        self._ends = {code: end for code, end in self._ends.items() if end > now}
        groups = ["".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(3)]
        self._ends["".join(groups)] = now + CODE_SECONDS
        return "-".join(groups)

    def redeem(self, typed: str) -> bool:
        code = re.sub(r"\W", "", typed).upper().translate(_LOOKALIKES)
        return self._ends.pop(code, 0) > self._clock()

    def clear(self) -> None:
        self._ends.clear()


class Attempts:
    """Recent failures to sign in. A local program can claim any address, hence the total."""

    def __init__(self, clock: Clock = time.monotonic) -> None:
        self._clock = clock
        self._failures: deque[tuple[float, str, int]] = deque(maxlen=FAILURES_IN_ALL)

    def check(self, address: str) -> None:
        since = self._clock() - WINDOW_SECONDS
        recent = [(at, source) for at, source, _ in self._failures if at > since]
        own = [at for at, source in recent if source == address]
        if len(own) >= FAILURES_PER_ADDRESS or len(recent) >= FAILURES_IN_ALL:
            oldest = own[0] if len(own) >= FAILURES_PER_ADDRESS else recent[0][0]
            raise Refusal(
                "Too many sign-ins have failed.",
                f"Try again in {ceil(oldest - since)} seconds.",
                HTTPStatus.TOO_MANY_REQUESTS,
            )

    def failed(self, address: str, guess: str) -> None:
        """A script that repeats its outdated token is no guesser, and counts once."""
        now, mark = self._clock(), (address, hash(guess))
        if not any(
            at > now - WINDOW_SECONDS and tuple(rest) == mark for at, *rest in self._failures
        ):
            self._failures.append((now, *mark))
