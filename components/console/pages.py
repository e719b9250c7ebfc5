"""Transcript events as the pages that the browser gets."""

from typing import Any

import msgspec

from iwf.api import events
from iwf.api.conversation import Log

SHOWN_CHARACTERS = 20_000

Item = dict[str, Any]


def item(number: int, event: events.Event, whole: bool = False) -> Item:
    """`cut` counts the characters that were left out."""
    made: Item = msgspec.to_builtins(event) | {"number": number, "last": number}
    given = made.pop("input", None)
    if given and not made.get("edits"):
        made["text"] = "\n".join(f"{name}: {_plain(value)}" for name, value in given.items())
    if not whole and (cut := len(made.get("text") or "") - SHOWN_CHARACTERS) > 0:
        made |= {"text": made["text"][:SHOWN_CHARACTERS], "cut": cut}
    return made


def page(log: Log) -> dict[str, Any]:
    """Prose arrives a few letters at a time. Its pieces are joined, from `number` to `last`."""
    items: list[Item] = []
    for number, event in enumerate(log.events, log.start):
        made, before = item(number, event), items[-1] if items else {}
        same = (before.get("type"), before.get("parent")) == (made["type"], made.get("parent"))
        if made.get("continues") and same and not (made.get("cut") or before.get("cut")):
            before |= {"text": before["text"] + made["text"], "last": number}
        else:
            items.append(made)
    end = log.start + len(log.events)
    return {"start": log.start, "end": end, "total": log.total, "items": items}


def beginnings(log: Log) -> list[int]:
    """The offsets of the events that are not more of an earlier one."""
    return [at for at, event in enumerate(log.events) if not getattr(event, "continues", False)]


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
