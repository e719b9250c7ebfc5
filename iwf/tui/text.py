"""Text for the screen. Every string passes through here, so none is read as markup or control."""

from textual.content import Content

from ..cli.display import plain
from ..tasks.text import one_line

MUTED = "$muted"
_TONES = {
    **dict.fromkeys(["starting", "running", "finishing", "merging", "working"], "$blue"),
    **dict.fromkeys(["in_progress"], "$blue"),
    **dict.fromkeys(["waiting", "question", "permission", "approval", "warning"], "$amber"),
    **dict.fromkeys(["idle", "reply"], "$teal"),
    **dict.fromkeys(["awaiting_review", "review"], "$violet"),
    **dict.fromkeys(["merged", "done"], "$green"),
    **dict.fromkeys(["failed", "conflict", "failure", "halted", "critical"], "$red"),
    **dict.fromkeys(["interrupted", "rate_limited"], "$orange"),
}
_LABELS = {"todo": "to do", "waiting": "needs you", "awaiting_review": "in review"}


def shown(text: str, style: str = "") -> Content:
    return Content.styled(plain(text).expandtabs(4), style)


def cell(text: str, width: int | None = None, style: str = "") -> Content:
    """One line, cut or padded to a column's width."""
    line = shown(one_line(plain(text[:1000])), style)
    return line if width is None else line.truncate(width - 1, ellipsis=True, pad=True) + " "


def state(word: str, width: int | None = None) -> Content:
    return cell(f"● {_LABELS.get(word, word).replace('_', ' ')}", width, _TONES.get(word, MUTED))


def lines(*parts: Content | None) -> Content:
    return Content("\n").join(part for part in parts if part)


def facts(*parts: str | None) -> Content:
    return cell(" · ".join(filter(None, parts)), style=MUTED)
