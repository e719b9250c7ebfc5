"""Reading a transcript backwards, for text or for the latest of each kind of standing event."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import msgspec

from ..agents.transcript import Transcript
from ..api import events
from ..api.reading import Hit
from ..api.task import Task
from ..tasks.text import one_line
from ..text import ESCAPE_SEQUENCE

STANDING = (events.Todos, events.Context, events.SlashCommands, events.Subagents)
_PAGE = 5000
_SHOWN_BEFORE, _SHOWN_AFTER = 40, 120
_UNSEARCHED = {"type", "id", "parent", "kind", "stream", "outcome", "model"}


def backwards(
    transcript: Transcript, end: int, first: int = 0
) -> Iterator[tuple[int, events.Event]]:
    while end > first:
        end, page = transcript.read(max(end - _PAGE, first), end, from_end=True)
        yield from zip(range(end + len(page) - 1, end - 1, -1), reversed(page), strict=True)


def find(task: Task, transcript: Transcript, query: str, end: int) -> Iterator[Hit]:
    """One hit for each passage that holds the query."""
    pattern = re.compile(re.escape(query), re.IGNORECASE)
    pieces: list[tuple[int, str]] = []
    for number, event in backwards(transcript, end):
        if isinstance(event, STANDING):
            continue
        if isinstance(event, events.Text | events.Thinking):
            # Prose arrives a few letters at a time, and a phrase spans many events.
            pieces.append((number, event.text))
            if event.continues and number:
                continue
            passage, pieces = pieces[::-1], []
            text = "".join(piece for _, piece in passage)
        else:
            own = event.text if isinstance(event, events.Output) else _text_of(event)
            text = ESCAPE_SEQUENCE.sub("", own) if "\x1b" in own else own
            passage = [(number, text)]
        if match := pattern.search(text):
            ends = list(accumulate(len(piece) for _, piece in passage))
            start, stop = match.span()
            before, after = (
                text[max(start - _SHOWN_BEFORE, 0) : start],
                text[stop : stop + _SHOWN_AFTER],
            )
            yield Hit(
                task.id,
                task.title,
                passage[bisect_right(ends, start)][0],
                str(event.__struct_config__.tag),
                one_line(f"{before}|")[:-1],
                match[0],
                one_line(f"|{after}")[1:],
            )


def _text_of(event: events.Event) -> str:
    fields = msgspec.to_builtins(event)
    return "\n".join(_strings([value for name, value in fields.items() if name not in _UNSEARCHED]))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
