"""A task's transcript, live."""

import asyncio

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.events import Resize
from textual.widgets import RichLog, Static

from ..api import events
from ..api.conversation import ReadLog
from ..api.operation import Gateway
from ..cli.display import plain
from ..cli.words import event_text
from ..client.following import WAIT_SECONDS
from ..errors import Refusal

PAGE = 400
MAX_LINES = 2000
_MAX_LINE = 4000
_OPEN_ROWS = _PROMPT_LINES = 6
_BATCH_SECONDS = 0.1
_STYLES: dict[type, str] = {
    **dict.fromkeys([events.Message, events.Asked, events.Answered], "bold"),
    **dict.fromkeys([events.Thinking, events.ToolResult, events.Notice, events.TurnEnded], "dim"),
}


class _Lines(RichLog, can_focus=False):
    """Stays at its end until it is scrolled up. `auto_scroll` says whether it does."""

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.auto_scroll = new_value >= self.max_scroll_y or (
            self.auto_scroll and new_value >= old_value
        )

    def on_resize(self, event: Resize) -> None:
        if self.auto_scroll:
            self.scroll_end(animate=False)


def _text(event: events.Event) -> str:
    """A role's prompt runs to pages, and is not what a log is watched for."""
    text = plain(event_text(event))
    if isinstance(event, events.Message) and (more := text.count("\n") - _PROMPT_LINES) > 1:
        return "\n".join([*text.split("\n")[:_PROMPT_LINES], f"> … {more} more lines\n"])
    return text


class LiveLog(Vertical):
    """Whole lines go to the log. The one that is still being written stands below it."""

    def __init__(self, gateway: Gateway) -> None:
        super().__init__()
        self._gateway = gateway
        self.task_id: str | None = None
        self.lines = _Lines(max_lines=MAX_LINES, min_width=10, wrap=True)
        self._open_line, self._open, self._width = Static(markup=False), Text(), 0

    def compose(self) -> ComposeResult:
        yield Vertical(self.lines, self._open_line)

    def show(self, task_id: str | None) -> None:
        if task_id != self.task_id:
            self.task_id = task_id
            self.follow()

    def on_resize(self) -> None:
        if self.size.width != self._width:  # lines are wrapped as they are written
            self._width = self.size.width
            self.call_after_refresh(self.follow)

    @work(exclusive=True)
    async def follow(self) -> None:
        self._clear()
        start = None
        while self.task_id:
            try:
                wait = 0 if start is None else WAIT_SECONDS
                log = await self._gateway.call(ReadLog(self.task_id, start, None, PAGE, wait))
            except Refusal:
                return  # the task is gone, or the server: the app calls this again when it is back
            start = log.start + len(log.events)
            if log.total - start > PAGE or log.start > log.total:
                start = None  # drawing a flood would only keep the end from showing
                self._clear()
                continue
            self._write(log.events)
            await asyncio.sleep(_BATCH_SECONDS)

    def _clear(self) -> None:
        self.lines.clear().auto_scroll = True
        self._open = Text()
        self._write([])

    def _write(self, batch: list[events.Event]) -> None:
        done: list[Text] = []
        for event in batch:
            if not (text := _text(event)):
                continue
            if self._open and not getattr(event, "continues", False):
                text = f"\n{text}"
            for index, piece in enumerate(text.split("\n")[-MAX_LINES:]):
                if index:
                    done.append(self._open)
                    self._open = Text()
                if len(self._open) < _MAX_LINE:
                    cut = piece if len(piece) <= _MAX_LINE else f"{piece[:_MAX_LINE]}…"
                    self._open.append(cut, _STYLES.get(type(event)))
        if done:
            whole = Text("\n").join(done[-MAX_LINES:])
            self.lines.write(whole, expand=True)
        self._open_line.update(self._open[-_OPEN_ROWS * max(self._width, 1) :])
        self._open_line.display = bool(self._open)
