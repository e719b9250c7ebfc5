"""Names that must not clash."""

from collections.abc import Container
from itertools import count


def free_name(stem: str, taken: Container[str]) -> str:
    """`stem`, or else `stem-2` and so on, whatever the case. `taken` is in lower case."""
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name.casefold() not in taken)
