"""Telling a rate limit and a missing login from other failures, by a CLI's own words."""

import re
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from ...api.events import TurnEnded

_LIMITED = re.compile(
    r"\b429\b|rate.?limit|usage.?limit|too many requests|resource.exhausted|hit your \w* ?limit"
    r"|quota (?:is |was |has been )?(?:exceeded|exhausted)|exhausted your",
    re.IGNORECASE,
)
_LOGGED_OUT = re.compile(
    r"\b401\b|unauthori[sz]ed|authentication|not logged in|/login|api key", re.IGNORECASE
)
_SPAN = r"(\d+(?:\.\d+)?) ?(ms|d|h|m|s)[a-z]*"
_AFTER = re.compile(rf"(?:again|retry|resets?) (?:in|after) ~?((?:{_SPAN}[ ,]*){{1,4}})")
_AT = re.compile(
    r"(?:again|resets?)(?: at)? (\d\d?)(?::(\d\d))? ?([ap])m(?: \(([\w/+-]+)\))?", re.IGNORECASE
)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_READ_CHARACTERS = 2000


def failure(
    reason: str, login: str, signs: object = "", resets_at: float | None = None
) -> TurnEnded:
    """`signs` is what else the CLI gave, such as an HTTP status."""
    evidence = f"{signs} {reason[:_READ_CHARACTERS]}"
    if _LIMITED.search(evidence):
        return TurnEnded("rate_limited", reason, resets_at or reset_time(evidence, time.time()))
    remedy = login if _LOGGED_OUT.search(evidence) else ""
    return TurnEnded("failed", f"{reason}\n{remedy}".strip())


def reset_time(text: str, now: float) -> float | None:
    if after := _AFTER.search(text.lower()):
        return now + sum(float(n) * _SECONDS[unit] for n, unit in re.findall(_SPAN, after[1]))
    if at := _AT.search(text):
        try:
            today = datetime.fromtimestamp(now, ZoneInfo(at[4]) if at[4] else None)
            hour = int(at[1]) % 12 + 12 * (at[3].lower() == "p")
            moment = today.replace(hour=hour, minute=int(at[2] or 0), second=0, microsecond=0)
        except (LookupError, ValueError, OSError):
            return None
        return (moment + timedelta(days=moment.timestamp() <= now)).timestamp()
    return None
