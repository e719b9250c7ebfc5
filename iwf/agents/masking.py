"""Keeping secrets out of everything that is stored or shown."""

import base64
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..api import events
from .codec import Outcome

SHORTEST_SECRET = 4
_SHORTEST_LINE = 12
_SECRET_NAME = re.compile(
    r"(?:^|[-_.])(?:\w*key|\w*token|secret|passw(?:or)?d|pass|pat|auth(?:orization)?|credentials?)(?:$|[-_.])",
    re.IGNORECASE,
)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:[^/\s@]+@")
# The engine acts on these, and none holds free text.
_KEPT_FIELDS = frozenset({"id", "parent", "kind", "stream", "outcome", "status"})

Value = TypeVar("Value")


def looks_secret(name: str, value: str) -> bool:
    named = _SECRET_NAME.search(name) and not (value.isdecimal() or value in ("true", "false"))
    return bool(value and (named or _PASSWORD_IN_URL.search(value)))


class Held(Struct):
    """Streamed text that may be the start of a secret. Only its length is ever stored."""

    thinking: bool
    continues: bool
    form: int
    length: int


class Mask:
    def __init__(self, secrets: Mapping[str, str]) -> None:
        self._labels = {
            value: f"[secret {name}]"
            for name, value in sorted(secrets.items())
            if len(value) >= SHORTEST_SECRET
        }
        self._disguises = {
            form: label for value, label in self._labels.items() for form in _forms_of(value)
        }
        self._forms = list(self._disguises)
        self._in_json = [msgspec.json.encode(form)[1:-1] for form in self._forms]

    def __bool__(self) -> bool:
        return bool(self._labels)

    @cached_property
    def text(self) -> Callable[[str], str]:
        return _replacer(self._disguises)

    def outcome(self, outcome: Outcome) -> Outcome:
        if isinstance(outcome, events.BaseEvent) and self._occurs(msgspec.json.encode(outcome)):
            return _each_text(outcome, self.text)
        return outcome

    def raw(self, data: bytes) -> bytes:
        """As long as before, so that offsets still hold."""
        for form in sorted({*self._in_json, *map(str.encode, self._forms)}, key=len, reverse=True):
            data = data.replace(form, b"*" * len(form))
        return data

    def conceal(self, document: bytes) -> bytes:
        """JSON without the secrets, which `reveal` puts back."""
        return _in_document(document, self._labels) if self._occurs(document) else document

    def reveal(self, document: bytes) -> bytes:
        values = {label: value for value, label in self._labels.items()}
        return _in_document(document, values) if values else document

    def stream(
        self, outcomes: Iterable[Outcome], held: Held | None, final: bool
    ) -> tuple[list[Outcome], Held | None]:
        """Mask outcomes. The end of a piece of text may have to wait for the next piece."""
        masked: list[Outcome] = []
        for outcome in outcomes:
            if isinstance(outcome, events.Text | events.Thinking) and not outcome.parent:
                thinking = isinstance(outcome, events.Thinking)
                if held and outcome.continues and held.thinking == thinking:
                    whole = self._released(held).text + outcome.text
                    outcome = replace(outcome, text=whole, continues=held.continues)
                elif held:
                    masked.append(self._released(held))
                text = self.text(outcome.text)
                length, form = self._open_end(text)
                if shown := text[: len(text) - length]:
                    masked.append(replace(outcome, text=shown))
                continues = outcome.continues or bool(shown)
                held = Held(thinking, continues, form, length) if length else None
                continue
            if held and isinstance(outcome, events.ToolCall | events.Asked | events.TurnEnded):
                masked.append(self._released(held))
                held = None
            masked.append(self.outcome(outcome))
        return ([*masked, self._released(held)], None) if held and final else (masked, held)

    def _released(self, held: Held) -> events.Text | events.Thinking:
        text = self._forms[held.form][: held.length] if held.form < len(self._forms) else ""
        return (events.Thinking if held.thinking else events.Text)(text, held.continues)

    def _open_end(self, text: str) -> tuple[int, int]:
        """The length of the longest ending that begins a secret, and which."""
        best = (0, 0)
        for number, form in enumerate(self._forms):
            at = text.find(form[0], max(len(text) - len(form) + 1, 0))
            while at >= 0 and not form.startswith(text[at:]):
                at = text.find(form[0], at + 1)
            if at >= 0:
                best = max(best, (len(text) - at, number))
        return best

    def _occurs(self, document: bytes) -> bool:
        return any(form in document for form in self._in_json)


def _forms_of(value: str) -> list[str]:
    """As programs tend to print it. Output is read by lines, so each long line counts too."""
    lines = [line.strip() for line in value.splitlines()]
    return [
        value,
        msgspec.json.encode(value)[1:-1].decode(),
        quote(value, safe=""),
        *(line for line in lines if len(line) >= _SHORTEST_LINE or line == value.strip() != ""),
        base64.b64encode(value.encode()).decode().rstrip("="),
    ]


def _replacer(table: Mapping[str, str]) -> Callable[[str], str]:
    if not table:
        return str
    pattern = re.compile("|".join(map(re.escape, sorted(table, key=len, reverse=True))))
    return lambda text: pattern.sub(lambda match: table[match[0]], text)


def _in_document(document: bytes, table: Mapping[str, str]) -> bytes:
    return msgspec.json.encode(_each_text(msgspec.json.decode(document), _replacer(table)))


def _each_text(value: Value, change: Callable[[str], str]) -> Value:
    changed: Any = value
    if isinstance(value, str):
        changed = change(value)
    elif isinstance(value, list):
        changed = [_each_text(item, change) for item in value]
    elif isinstance(value, dict):
        changed = {change(key): _each_text(item, change) for key, item in value.items()}
    elif isinstance(value, Struct):
        names = set(value.__struct_fields__) - _KEPT_FIELDS
        changed = replace(value, **{n: _each_text(getattr(value, n), change) for n in names})
    result: Value = changed
    return result
