"""The screen: a list, the selected thing with its live log, and the keys."""

import asyncio
from contextlib import suppress
from pathlib import Path

from textual import on, work
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical
from textual.content import Content
from textual.style import Style
from textual.theme import Theme
from textual.widgets import OptionList, Static

from ..api.operation import Gateway
from ..errors import Refusal
from .dialogs import Dialog
from .keys import ON_A_ROW, ON_A_TEAM, Key, Scene
from .log import LiveLog
from .picture import Picture, pictures
from .rows import TABS, Row
from .text import MUTED, cell, lines, shown

_RECONNECT_SECONDS = 1
_BATCH_SECONDS = 0.1
_KEYS = {key.key: key for key in (*ON_A_ROW, *ON_A_TEAM)}
_MOVING = {
    "1 to 5, ← →": "choose a list",
    "↓ ↑, j k": "choose a row",
    "PgUp PgDn End": "scroll the log",
    "l": "give the log the whole screen",
    "q": "quit; the server and agents go on",
}
_TONES = {
    "muted": "#a0a4ae",
    "blue": "#76acff",
    "amber": "#f2b64b",
    "teal": "#54cdd4",
    "violet": "#b79bff",
    "green": "#56d390",
    "red": "#ff8a80",
    "orange": "#ffa066",
}
_THEME = Theme(
    "iwf",
    primary="#a0a4ae",
    foreground="#ececee",
    background="#111214",
    surface="#1a1b1f",
    panel="#2b2d33",
    variables=_TONES,
)


class Dashboard(App[None]):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (130, "wide")]
    TITLE = "iwf"
    BINDINGS = [
        *(Binding(key, f"key('{key}')") for key in _KEYS),
        *(Binding(str(number + 1), f"tab({number})") for number in range(len(TABS))),
        Binding("right", "step_tab(1)"),
        Binding("left", "step_tab(-1)"),
        Binding("down,j", "move(1)"),
        Binding("up,k", "move(-1)"),
        Binding("pageup", "scroll_log('page_up')"),
        Binding("pagedown", "scroll_log('page_down')"),
        Binding("end", "scroll_log('end')"),
        Binding("l", "zoom"),
        Binding("question_mark", "help"),
        Binding("q", "quit"),
    ]

    def __init__(self, gateway: Gateway, workspace: str | None = None) -> None:
        super().__init__()
        self.register_theme(_THEME)
        self.theme, self.animation_level = _THEME.name, "none"
        self._gateway, self._workspace = gateway, workspace
        self._picture, self._tab, self._problem = Picture(), 0, "Connecting…"
        self._rows: list[Row] = []
        self._list, self._transcript = OptionList(compact=True), LiveLog(gateway)
        self._list.can_focus = False
        self._parts = {n: Static(id=n) for n in ("tabs", "empty", "about", "team", "keys")}

    def compose(self) -> ComposeResult:
        yield self._parts["tabs"]
        with Container(id="body"):
            yield Vertical(self._list, self._parts["empty"], id="rows")
            yield Vertical(self._parts["about"], self._transcript, id="selected")
        yield self._parts["team"]
        yield self._parts["keys"]

    def on_mount(self) -> None:
        self._draw()
        self._follow()

    @work
    async def _follow(self) -> None:
        while True:
            try:
                async for picture in pictures(self._gateway, self._workspace):
                    self._picture = picture
                    if self._problem:
                        self._problem = ""
                        self._transcript.follow()
                    self._draw()
                    await asyncio.sleep(_BATCH_SECONDS)
            except Refusal as refusal:
                self._problem = str(refusal)
                self._draw()
            await asyncio.sleep(_RECONNECT_SECONDS)

    @property
    def _row(self) -> Row | None:
        index = self._list.highlighted
        return self._rows[index] if index is not None and index < len(self._rows) else None

    @property
    def _scene(self) -> Scene:
        row = self._row
        workspace = row.workspace if row else self._workspace or str(Path.cwd())
        return Scene(self._gateway, self._picture, row, workspace)

    def _draw(self) -> None:
        selected, index, old = self._row, self._list.highlighted or 0, self._rows
        self._rows = rows = list(TABS[self._tab].rows(self._picture))
        keys = [row.key for row in rows]
        if keys != [row.key for row in old] or not rows:
            self._list.set_options(row.line for row in rows)
            if selected and selected.key in keys:
                index = keys.index(selected.key)
            self._list.highlighted = min(index, len(rows) - 1) if rows else None
        else:
            for number, (row, before) in enumerate(zip(rows, old, strict=True)):
                if not row.line.is_same(before.line):
                    self._list.replace_option_prompt_at_index(number, row.line)
        self._list.display, self._parts["empty"].display = bool(rows), not rows
        self._say("empty", shown("" if self._problem else TABS[self._tab].when_empty, MUTED))
        self._say("tabs", self._tab_strip())
        self._draw_selected()

    @on(OptionList.OptionHighlighted, "#rows OptionList")
    def _draw_selected(self) -> None:
        scene = self._scene
        row = scene.row
        self._say("about", row.about() if row else Content())
        self._transcript.show(row.transcript if row else None)
        offered = [(key.key, key.label) for key in ON_A_ROW if key.offered(scene)]
        if any(spec.needs == "deploy" for spec in self._picture.specs):
            offered.insert(0, ("d", "deploy"))
        if any(team.ops_awaiting for team in self._picture.teams.values()):
            offered.insert(0, ("o", "approve ops"))
        self._say("keys", _hints([("?", "keys"), ("q", "quit"), *offered]))
        team = cell(self._problem, style="$red") if self._problem else _switches(scene)
        self._parts["team"].display = bool(team)
        self._say("team", team)

    def _say(self, part: str, text: Content) -> None:
        """Only what changed is drawn again, which matters on a slow line."""
        widget = self._parts[part]
        if not (isinstance(widget.content, Content) and text.is_same(widget.content)):
            widget.update(text)

    def _tab_strip(self) -> Content:
        strip = shown("iwf ", "bold")
        for number, tab in enumerate(TABS):
            count = tab.count(self._picture)
            label = shown(f" {number + 1} ", MUTED) + f"{tab.name} "
            label += shown(f"({count}) " if count else "", MUTED if number else "$amber")
            look = "bold on $panel" if number == self._tab else MUTED
            click = Style.from_meta({"@click": f"app.tab({number})"})
            strip += label.stylize_before(look).stylize(click) + " "
        return strip

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "key" or bool(_KEYS[str(parameters[0])].offered(self._scene))

    def action_key(self, key: str) -> None:
        self._act(_KEYS[key], self._scene)

    @work
    async def _act(self, key: Key, scene: Scene) -> None:
        try:
            result = await key.act(scene)
        except Refusal as refusal:
            self.notify(shown(str(refusal)).plain, severity="error", markup=False)
            return
        if isinstance(result, str):
            self.clear_notifications()
            self.notify(shown(result).plain, markup=False, timeout=3)
        elif len(self.screen_stack) == 1:
            self.push_screen(result)

    def action_tab(self, number: int) -> None:
        self._tab, self._rows = number % len(TABS), []
        self._list.highlighted = None
        self.screen.remove_class("zoomed")
        self._draw()

    def action_step_tab(self, step: int) -> None:
        self.action_tab(self._tab + step)

    def action_move(self, step: int) -> None:
        (self._list.action_cursor_down if step > 0 else self._list.action_cursor_up)()

    def action_scroll_log(self, how: str) -> None:
        getattr(self._transcript.lines, f"scroll_{how}")(animate=False)

    def action_zoom(self) -> None:
        self.screen.toggle_class("zoomed")

    def action_help(self) -> None:
        helps = {key.key: key.help for key in _KEYS.values()} | _MOVING
        rows = (cell(key, 16, "bold") + cell(text) for key, text in helps.items())
        self.push_screen(Dialog("Keys", lines(*rows)))


def _hints(pairs: list[tuple[str, str]]) -> Content:
    return Content("  ").join(cell(k, style="bold") + shown(f" {text}", MUTED) for k, text in pairs)


def _switches(scene: Scene) -> Content:
    with suppress(Refusal):
        team = scene.team
        switches = [
            ("p", "paused" if team.paused else "running", team.paused),
            ("D", f"deploy: {team.auto_deploy}", team.auto_deploy != "ask"),
            ("a", f"auto-continue: {'on' if team.auto_continue else 'off'}", team.auto_continue),
        ]
        parts = (
            cell(key, style="bold") + shown(f" {text}", "$amber" if marked else MUTED)
            for key, text, marked in switches
        )
        return Content("  ").join([cell(team.workspace[:20]), *parts])
    return Content()
