"""Runs the desktop app, and evaluates each line of input in its main loop."""

import json
import sys

from PySide6.QtCore import QEventLoop, QSocketNotifier

from iwf.desktop.app import Desktop, new_application
from iwf.settings import Settings

app = new_application()
desktop = Desktop(Settings())
window, tray = desktop.window, desktop.tray


def script(source):
    loop, results = QEventLoop(), []
    window.page().runJavaScript(source, 0, lambda result: (results.append(result), loop.quit()))
    loop.exec()
    return results[0]


def menu():
    return [action.text() for action in tray.menu.actions() if action.text()]


def choose(label):
    next(action for action in tray.menu.actions() if action.text() == label).trigger()


def dialog():
    return next(
        (w for w in app.topLevelWidgets() if w.inherits("QMessageBox") and w.isVisible()), None
    )


orders = QSocketNotifier(0, QSocketNotifier.Read)
orders.activated.connect(lambda: print(json.dumps(eval(input()), default=str), flush=True))
sys.exit(app.exec())
