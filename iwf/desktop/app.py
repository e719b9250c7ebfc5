"""Wiring the window, the tray and the server together."""

import os
import signal
import threading
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtNetwork import QLocalServer, QLocalSocket
from PySide6.QtWidgets import QApplication, QMessageBox

from ..access.keys import Keys
from ..api.computer import CheckForUpdate, UpdateStatus
from ..client import Client
from ..client.transport import Transport
from ..errors import Refusal
from ..settings import Settings
from ..startup.control import stop_server
from ..updates.install import install
from ..updates.releases import BUILT_IN_ADDRESS
from .follower import Follower
from .setup import LAUNCHER
from .tray import ICON, Tray
from .window import Window


class Desktop(QObject):  # type: ignore[misc]
    _finished = Signal(object, object)

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._client = Client(settings)
        self._offered: str | None = None
        self._finished.connect(self._conclude)
        self.window = Window(settings)
        commands = {
            "Open": self.open,
            "Check for updates": self.check_for_updates,
            "Quit and stop server": self.quit_and_stop,
        }
        self.tray = Tray(self.window, commands)
        self._follower = Follower(settings)
        self._follower.connected.connect(self.window.connect_to_server)
        self._follower.attention.connect(self.tray.show_attention)
        self._follower.notice.connect(self.tray.show_notice)
        self._follower.update.connect(self._mention_update)
        self._follower.start()
        self.tray.show()
        self.window.show()

    def open(self) -> None:
        self.window.bring_up()
        self._in_background(Transport(self._settings).server, lambda _: None)

    def check_for_updates(self) -> None:
        self._in_background(lambda: self._client.call(CheckForUpdate()), self._offer_update)

    def quit_and_stop(self) -> None:
        self._in_background(lambda: stop_server(self._settings), lambda _: QApplication.quit())

    def _mention_update(self, status: UpdateStatus) -> None:
        if status.newer and status.newer != self._offered:
            self._offered = status.newer
            how = "Choose Check for updates in the tray to install it."
            self.tray.say(f"iwf {status.newer} is out", how, "screen=settings")

    def _offer_update(self, status: UpdateStatus) -> None:
        if not status.newer:
            self._ask(f"iwf {status.version} is the latest release.")
        elif self._ask(f"Update iwf to {status.newer}? Agents go on.", QMessageBox.Cancel):
            self.tray.say("Updating iwf", "The download may take some minutes.", "")
            self._in_background(lambda: install(self._client), self._updated)

    def _updated(self, said: str) -> None:
        self._ask(said)
        if BUILT_IN_ADDRESS.exists():
            os.execv(LAUNCHER, [str(LAUNCHER), "desktop"])

    def _ask(self, text: str, other_button: Any = QMessageBox.NoButton) -> bool:
        box = QMessageBox(QMessageBox.NoIcon, "iwf", text, QMessageBox.Ok | other_button)
        box.setTextFormat(Qt.PlainText)
        box.setTextInteractionFlags(Qt.TextSelectableByMouse)
        return bool(box.exec() == QMessageBox.Ok)

    def _in_background(self, work: Callable[[], Any], then: Callable[[Any], object]) -> None:
        def run() -> None:
            try:
                self._finished.emit(then, work())
            except Refusal as refusal:
                self._finished.emit(self._ask, str(refusal))

        threading.Thread(target=run, daemon=True).start()

    def _conclude(self, then: Callable[[Any], object], result: object) -> None:
        then(result)


def new_application() -> QApplication:
    app = QApplication(["iwf"])
    app.setDesktopFileName("iwf")
    app.setWindowIcon(QIcon(ICON))
    app.setQuitOnLastWindowClosed(False)
    return app


def run_desktop(settings: Settings) -> int:
    """A second start brings up the first one's window."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler cannot run inside Qt's loop
    app = new_application()
    name = f"iwf-{Keys(settings.home).derive('desktop')[:16]}"
    first = QLocalSocket()
    first.connectToServer(name)
    if first.waitForConnected():
        return 0
    QLocalServer.removeServer(name)
    later_starts = QLocalServer()
    later_starts.setSocketOptions(QLocalServer.UserAccessOption)
    later_starts.listen(name)
    desktop = Desktop(settings)

    def started_again() -> None:
        later_starts.nextPendingConnection().close()
        desktop.open()

    later_starts.newConnection.connect(started_again)
    code: int = app.exec()
    later_starts.close()
    return code
