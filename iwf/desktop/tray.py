"""The tray icon: how many tasks need a person, and which."""

from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import Any

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from ..api.notifications import Notice
from .follower import Attention
from .window import Window

ICON = str(files("iwf.assets") / "app" / "icon-192.png")
_AMBER = "#f0b040"


class Tray(QSystemTrayIcon):  # type: ignore[misc]
    def __init__(self, window: Window, commands: dict[str, Callable[[], None]]) -> None:
        super().__init__(QIcon(ICON))
        self._window = window
        self._last_query: str | None = None
        self._listed: list[Any] = []
        self.menu = QMenu()
        self._divider = self.menu.addSeparator()
        for label, run in commands.items():
            self.menu.addAction(label).triggered.connect(lambda _=False, run=run: run())
        self.setContextMenu(self.menu)
        self.activated.connect(self._clicked)
        self.messageClicked.connect(lambda: window.bring_up(self._last_query))

    def show_attention(self, attention: Attention | None) -> None:
        count, tasks = attention or (0, [])
        summary = f"{count} need{'s' * (count == 1)} you" if count else "Nothing needs you"
        summary = "The server is stopped" if attention is None else summary
        self.setToolTip(f"iwf: {summary}")
        self.setIcon(_badged(count))
        for action in self._listed:
            self.menu.removeAction(action)
            action.deleteLater()
        self._listed = [self.menu.addAction(summary)]
        self._listed[0].setEnabled(False)
        for task_id, reason, title in tasks:
            # One ampersand would mark a shortcut.
            label = f"{reason.capitalize()}: {title[:60]}".replace("&", "&&")
            self._listed.append(action := self.menu.addAction(label))
            action.triggered.connect(partial(self._open_task, task_id))
        self.menu.insertActions(self._divider, self._listed)

    def show_notice(self, notice: Notice) -> None:
        if not self._window.shows(notice.query):
            self.say(notice.title, notice.body, notice.query)

    def say(self, title: str, body: str, query: str) -> None:
        self._last_query = query
        # Linux desktops take tags in a notification for markup.
        self.showMessage(title, body.replace("<", "‹"), QIcon(ICON))

    def _open_task(self, task_id: str, *_: object) -> None:
        self._window.bring_up(f"task={task_id}")

    def _clicked(self, reason: Any) -> None:
        if reason == QSystemTrayIcon.Trigger:
            self._window.bring_up()


def _badged(count: int) -> QIcon:
    picture = QPixmap(ICON)
    if count:
        painter, badge = QPainter(picture), QRect(64, 64, 128, 128)
        painter.setRenderHint(QPainter.Antialiasing)
        painter.setPen(Qt.NoPen)
        painter.setBrush(QColor(_AMBER))
        painter.drawEllipse(badge)
        font = painter.font()
        font.setBold(True)
        font.setPixelSize(104 if count < 10 else 72)
        painter.setFont(font)
        painter.setPen(QColor("black"))
        painter.drawText(badge, Qt.AlignCenter, str(count) if count < 10 else "9+")
        painter.end()
    return QIcon(picture)
