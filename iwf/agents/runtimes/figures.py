"""The numbers that an agent reports. One that cannot be true must not reach a total or a timer."""

import time
from typing import Any

from ...api.events import TurnEnded, Usage
from ..codec import Outcome, Spending

_LARGEST = 10**12
_LONGEST_WAIT = 40 * 86_400
_COUNTS = ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens")


def amount(value: Any) -> float | None:
    """A cost or a time."""
    return number if 0 <= (number := float(value)) < _LARGEST else None


def make_plausible(outcome: Outcome) -> None:
    if isinstance(outcome, TurnEnded):
        if (outcome.resets_at or 0) > time.time() + _LONGEST_WAIT:
            outcome.resets_at = None
    elif isinstance(outcome, Usage | Spending):
        usage = outcome.usage if isinstance(outcome, Spending) else outcome
        usage.cost_usd = usage.cost_usd and amount(usage.cost_usd)
        for name in _COUNTS:
            if not 0 <= getattr(usage, name) < _LARGEST:
                setattr(usage, name, 0)
