"""A dialog holds its subject still, so a key never acts on a row that has just moved in."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.events import Paste
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from ..cli.display import plain
from ..errors import Refusal
from .text import MUTED, cell, shown


class Dialog(ModalScreen[None]):
    """Text to read. It stays open with the reason if what it submits is refused."""

    BINDINGS = [
        Binding("escape", "dismiss"),
        Binding("pagedown", "scroll('page_down')", priority=True),
        Binding("pageup", "scroll('page_up')", priority=True),
    ]
    hint = "Esc closes"

    def __init__(self, title: str, body: Content) -> None:
        super().__init__()
        self._title, self._busy = title, False
        self._body = VerticalScroll(Static(body), can_focus=not self.controls())
        self._status = Static(shown(self.hint, MUTED), id="hint")

    def controls(self) -> Sequence[Input | OptionList]:
        return ()

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog"):
            yield Static(cell(self._title, style="bold"), id="title")
            yield self._body
            with Vertical(id="controls"):
                yield from self.controls()
                yield self._status

    def action_scroll(self, how: str) -> None:
        getattr(self._body, f"scroll_{how}")(animate=False)

    @work
    async def submit(self, act: Callable[[], Awaitable[Any]]) -> None:
        if self._busy:
            return
        self._busy = True
        self._status.update(shown("Working…  Esc closes this, and the work goes on", MUTED))
        try:
            await act()
            self.dismiss()
        except Refusal as refusal:
            self._status.update(shown(str(refusal)[-600:], "$red"))
        self._busy = False


class Confirm(Dialog):
    BINDINGS = [Binding("y", "agree"), Binding("n", "dismiss")]

    def __init__(
        self, title: str, body: Content, verb: str, act: Callable[[], Awaitable[Any]]
    ) -> None:
        self.hint = f"y {verb} · Esc cancels"
        super().__init__(title, body)
        self._act = act

    def action_agree(self) -> None:
        self.submit(self._act)


class Ask(Dialog):
    """Takes a line of text, or one of some options."""

    BINDINGS = [Binding("down", "choose(1)"), Binding("up", "choose(-1)")]

    def __init__(
        self,
        title: str,
        body: Content,
        act: Callable[[str], Awaitable[Any]],
        placeholder: str,
        options: Sequence[str] = (),
        text: str = "",
    ) -> None:
        self.hint = "↓ ↑ choose · " * bool(options) + "Enter sends · Esc cancels"
        self._act, self._options = act, options
        self._line = _Line(text, placeholder=placeholder, select_on_focus=False, compact=True)
        self._choices = OptionList(*map(cell, options), compact=True)
        self._choices.can_focus, self._choices.display = False, bool(options)
        super().__init__(title, body)

    def controls(self) -> Sequence[Input | OptionList]:
        return self._choices, self._line

    def on_mount(self) -> None:
        self._choices.highlighted = None

    def action_choose(self, step: int) -> None:
        (self._choices.action_cursor_down if step > 0 else self._choices.action_cursor_up)()

    @on(Input.Changed)
    def _typed(self, event: Input.Changed) -> None:
        if event.value:
            self._choices.highlighted = None

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def _send(self) -> None:
        chosen = self._choices.highlighted
        text = self._line.value.replace(_BREAK, "\n") if chosen is None else self._options[chosen]
        self.submit(lambda: self._act(text))


_BREAK = "↵"


class _Line(Input):
    def _on_paste(self, event: Paste) -> None:
        """Textual's own input keeps only the first line of a paste."""
        event.text = _BREAK.join(
            plain(event.text.replace("\r\n", "\n").replace("\r", "\n")).split("\n")
        )
