"""Putting a diff to an agent, and finding the JSON in what it says."""

import json
import re
from collections.abc import Iterable
from typing import TypeVar

import msgspec

from ..api import events

Answer = TypeVar("Answer")
_MOST_LETTERS = 200_000
_MOST_OBJECTS = 1000


def shortened(text: str, most_bytes: int, remedy: str = "") -> str:
    data = text.replace("\0", "").encode()
    if len(data) <= most_bytes:
        return data.decode()
    return f"{data[:most_bytes].decode(errors='ignore')}\n[The rest is left out. {remedy}]"


def spoken(transcript: Iterable[events.Event]) -> str:
    pieces = [
        ("" if isinstance(event, events.Text) and event.continues else "\n") + event.text
        for event in transcript
        if isinstance(event, events.Text)
        or (isinstance(event, events.Output) and event.stream == "stdout")
    ]
    return "".join(pieces)[-_MOST_LETTERS:]


def last_json(text: str, kind: type[Answer]) -> Answer | None:
    """The reply's last object, if it has that shape. One quoted before that is no answer."""
    decoder = json.JSONDecoder(strict=False)
    openings = [match.start() for match in re.finditer(r'\{\s*"', text)][-_MOST_OBJECTS:]
    for opening in reversed(openings):
        try:
            found, end = decoder.raw_decode(text, opening)
            if end < openings[-1]:
                continue
            # By way of bytes, which refuses half a surrogate pair.
            return msgspec.json.decode(msgspec.json.encode(found), type=kind, strict=False)
        except (ValueError, RecursionError, msgspec.MsgspecError):
            continue
    return None
