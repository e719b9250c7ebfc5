"""{{names}} in text, and the conditions that test them. A value is put in once, as text."""

import json
import math
import re
from collections.abc import Callable
from typing import NamedTuple

import regex

from ..errors import invalid

Lookup = Callable[[str], str]

REGEX_SECONDS = 0.25
_MAX_PATTERN = 2000
_MAX_REPEATS = 200_000
_PLACEHOLDER = re.compile(r"\{\{\s{0,20}([\w.-]{1,200})\s{0,20}\}\}")
_OPERATORS = "== != contains !contains matches !matches startsWith endsWith"
_OPERATOR = re.compile(
    r"==|!=|(?<![^\s}])(?:!?contains|!?matches|startsWith|endsWith)(?![^\s'\"/])"
)
_STRAY = re.compile(r"\}\}\s+[^\s{]+\s+['\"/\d]|&&|\|\|")
_JOINED = re.compile(r"['\"]\s(?:&&|\|\||and|or)\s\{\{")
_SLASHED = re.compile(r"/(.*)/([a-z]*)", re.DOTALL)
_FLAGS = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL, "g": 0, "u": 0}
_FALSE = {"", "false", "0", "no", "off", "null", "undefined", "none"}
_FENCED = re.compile(r"^```(?:json)?\n(\[.*?)^```", re.DOTALL | re.MULTILINE)
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")


def names_in(template: str) -> list[str]:
    return _PLACEHOLDER.findall(template)


def render(template: str, lookup: Lookup) -> str:
    return _PLACEHOLDER.sub(lambda match: lookup(match[1]), template)


def renamed_in(template: str, section: str, old: str, new: str) -> str:
    """`{{steps.old.output}}` becomes `{{steps.new.output}}`."""

    def follow(match: re.Match[str]) -> str:
        parts = match[1].split(".")
        moved = "{{" + ".".join([section, new, *parts[2:]]) + "}}"
        return moved if parts[:2] == [section, old] else match[0]

    return _PLACEHOLDER.sub(follow, template)


def items_in(text: str) -> list[str]:
    """The entries of a JSON array, perhaps in a code fence, or else the lines of a list."""
    fenced = _FENCED.search(text)
    try:
        found = json.loads(fenced[1] if fenced else text)
        # An escape may stand for half a character, which could not be stored.
        found = json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        found = None
    if isinstance(found, list):
        return [i if isinstance(i, str) else json.dumps(i, ensure_ascii=False) for i in found]
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    # Agents put a sentence before and after a list, and those are no items.
    return [_BULLET.sub("", line) for line in lines if _BULLET.match(line)] or lines


class Condition(NamedTuple):
    """Parsed before anything is put in, so no value can bring an operator of its own."""

    left: str
    operator: str = ""
    right: str = ""
    pattern: "regex.Pattern[str] | None" = None

    def holds(self, lookup: Lookup) -> bool:
        return self.holds_for(render(self.left, lookup), lookup)

    def holds_for(self, value: str, lookup: Lookup) -> bool:
        value, wanted = value.strip(), render(self.right, lookup)
        if not self.operator:
            return value.lower() not in _FALSE
        if self.pattern:
            found = self._search(self.pattern, value)
        elif self.operator == "startsWith":
            found = value.startswith(wanted)
        elif self.operator == "endsWith":
            found = value.endswith(wanted)
        else:
            found = wanted in value if self.operator.endswith("contains") else value == wanted
        return found != self.operator.startswith("!")

    def _search(self, pattern: "regex.Pattern[str]", value: str) -> bool:
        try:
            return bool(pattern.search(value, timeout=REGEX_SECONDS))
        except TimeoutError:
            cause = f"The regular expression {self.right[:80]} took over {REGEX_SECONDS} seconds."
            raise invalid(cause, "Simplify it, above all its nested repeats.") from None


def parse_condition(text: str) -> Condition:
    match = _OPERATOR.search(text)
    if not match:
        if _STRAY.search(text):
            raise invalid("This condition has no known operator.", f"Use one of: {_OPERATORS}.")
        return Condition(text)
    left, operator, right = _unquoted(text[: match.start()]), match[0], text[match.end() :].strip()
    if not right or right.startswith("="):
        raise invalid(f"{operator} needs a value after it.", f"Write: {operator} 'text'")
    if _JOINED.search(right):
        raise invalid("A condition makes one test only.", "Put the other on a step before it.")
    if right[0] in "'\"" and right == _unquoted(right):
        raise invalid("The quotes in this condition are not closed.", f"End it with {right[0]}.")
    if operator.endswith("matches"):
        slashed = _SLASHED.fullmatch(right) or _SLASHED.fullmatch(f"/{_unquoted(right)}/")
        assert slashed
        return Condition(left, operator, right, _compile(slashed[1], slashed[2]))
    return Condition(left, operator, _unquoted(right))


def parse_assertion(text: str) -> Condition:
    condition = parse_condition(text)
    if condition.left or not condition.operator:
        raise invalid("assertOutput must start with an operator.", "Write, say: contains 'OK'")
    return condition


def _unquoted(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1].replace(f"\\{text[0]}", text[0])
    return text


def _compile(pattern: str, flags: str) -> "regex.Pattern[str]":
    if unknown := set(flags) - _FLAGS.keys():
        raise invalid(f"There is no flag {min(unknown)!r}.", f"Use some of: {' '.join(_FLAGS)}.")
    # Counted repeats are written out when a pattern is compiled, and that has no time limit.
    counts = re.findall(r"\{\s*(\d+)", pattern[:_MAX_PATTERN])
    if len(pattern) > _MAX_PATTERN or math.prod(int(n) or 1 for n in counts) > _MAX_REPEATS:
        raise invalid("This regular expression is too large.", "Shorten it, or lower its counts.")
    try:
        return regex.compile(pattern, sum(_FLAGS[flag] for flag in set(flags)))
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        cause = f"This regular expression is not valid: {error}."
        raise invalid(cause, "Escape special characters with a backslash.") from None
