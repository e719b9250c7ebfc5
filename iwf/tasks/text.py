"""Checking the text that people type."""

import re
import textwrap

from ..api.operation import MAX_TEXT_BYTES
from ..errors import invalid, too_large

MAX_TITLE = 500
_CONTROLS_AND_SPACES = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def checked_text(text: str, what: str) -> str:
    if len(text.encode()) > MAX_TEXT_BYTES:
        raise too_large(f"The {what}", MAX_TEXT_BYTES, "Save it as a file and name the file.")
    if not text.strip():
        raise invalid(f"The {what} is empty.", "Write what the agent should know.")
    return text


def one_line(text: str) -> str:
    return _CONTROLS_AND_SPACES.sub(" ", text).strip()


def checked_title(title: str) -> str:
    title = one_line(title)
    if not 0 < len(title) <= MAX_TITLE:
        raise invalid(f"A title has 1 to {MAX_TITLE} characters.", "Put the rest in the prompt.")
    return title


def title_from(prompt: str) -> str:
    """Only the first line: a title becomes a commit message, and the rest may be private."""
    line = one_line(prompt.lstrip()[:1000].partition("\n")[0].lstrip("# ")) or "Untitled"
    short = textwrap.shorten(line, 72, placeholder="…")
    return short if short != "…" else f"{line[:71]}…"
