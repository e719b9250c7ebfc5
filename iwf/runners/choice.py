"""How a task, a saved agent or a step says where it runs."""

import re

from ..errors import invalid

LOCAL, ANY, REMOTE = KEYWORDS = ("local", "any", "remote")
WORD = r"[A-Za-z0-9][A-Za-z0-9._-]{0,39}"
"""A runner's name, or a label."""
_MOST_WORDS = 20


def words_in(choice: str | None) -> list[str]:
    return (choice or "").lower().replace(",", " ").split()


def checked_runner(choice: str | None) -> str | None:
    words = words_in(choice)
    plain = all(re.fullmatch(WORD, word) for word in words) and len(words) <= _MOST_WORDS
    if not plain or (len(words) > 1 and set(words) & set(KEYWORDS)):
        raise invalid(
            f"{(choice or '')[:80]!r} does not say where a task runs.",
            "Give a runner's name, labels such as gpu,linux, or one of: any, remote, local.",
        )
    return ",".join(words) or None
