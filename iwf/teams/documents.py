"""The JSON files that agents, scripts and people write, and the times in them."""

import json
import math
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from ..errors import Refusal

MAX_BYTES = 1_000_000
_DEEPEST = 50

Json = dict[str, Any]


class Fault(Refusal):
    """What is wrong with a file, in words for whoever wrote it."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, status=400)


def read(path: Path, limit: int = MAX_BYTES) -> Json:
    if path.is_symlink() or not path.is_file():
        raise Fault("It is not a plain file.")
    with path.open("rb") as file:
        return parse(file.read(limit + 1), limit)


def parse(data: bytes, limit: int = MAX_BYTES) -> Json:
    """UTF-8 or UTF-16, with or without a byte order mark."""
    if len(data) > limit:
        raise Fault(f"It is over the limit of {limit / 1e6:g} MB.")
    if not data.strip():
        raise Fault("It is empty.")
    try:
        value = json.loads(data, parse_float=_finite, parse_constant=_no_constant)
        if _too_deep(value):
            raise RecursionError
        msgspec.json.encode(value)
    except json.JSONDecodeError as error:
        cut = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        what = "It is cut short" if cut else "It is not JSON"
        raise Fault(f"{what}: {error.msg}, line {error.lineno} column {error.colno}.") from None
    except RecursionError:
        raise Fault(f"It is nested more than {_DEEPEST} deep.") from None
    except ValueError as error:
        raise Fault(f"It is not valid UTF-8 JSON: {str(error)[:200]}.") from None
    if not isinstance(value, dict):
        raise Fault("It must be one JSON object, in braces.")
    return value


def pretty(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def seconds_in(text: object) -> float | None:
    try:
        moment = datetime.fromisoformat(str(text).strip())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def _finite(text: str) -> float:
    return number if math.isfinite(number := float(text)) else _no_constant(text)


def _no_constant(text: str) -> NoReturn:
    raise ValueError(f"{text[:20]} is not a number")


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(_DEEPEST):
        inner = (
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)
        )
        level = [item for items in inner for item in items]
    return bool(level)
