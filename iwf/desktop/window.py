"""The window: iwf's page, and nothing else."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QUrl, QUrlQuery
from PySide6.QtGui import QDesktopServices
from PySide6.QtWebEngineCore import QWebEnginePage, QWebEngineProfile, QWebEngineSettings
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QApplication, QFileDialog, QSystemTrayIcon

from ..client.server import running_server
from ..errors import Refusal
from ..settings import Settings
from ..web.launcher import sign_in_link

_OUTSIDE_SCHEMES = ("http", "https", "mailto")
_SIGNED_OUT = "Boolean(document.querySelector('form[action=login]'))"


def open_outside(url: QUrl) -> None:
    """An agent writes links too, so none may start a program or open a file."""
    if url.scheme() in _OUTSIDE_SCHEMES:
        QDesktopServices.openUrl(url)


class Page(QWebEnginePage):  # type: ignore[misc]
    server_url = ""

    def is_ours(self, url: QUrl) -> bool:
        return bool(url.toString().startswith(f"{self.server_url}/"))

    def acceptNavigationRequest(self, url: QUrl, _kind: Any, main_frame: bool) -> bool:
        if main_frame and not self.is_ours(url):
            open_outside(url)
            return False
        return True


class Window(QWebEngineView):  # type: ignore[misc]
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        folder = settings.home / "desktop"
        self._geometry = folder / "geometry"
        profile = QWebEngineProfile("iwf", QApplication.instance())
        profile.setPersistentStoragePath(str(folder))
        profile.setCachePath(str(folder / "cache"))
        profile.setHttpUserAgent(f"{profile.httpUserAgent()} iwf-desktop")
        profile.settings().setAttribute(QWebEngineSettings.JavascriptCanAccessClipboard, True)
        profile.downloadRequested.connect(self._save)
        self._page = Page(profile, self)
        self._page.newWindowRequested.connect(self._follow_link)
        self.loadFinished.connect(lambda: self._page.runJavaScript(_SIGNED_OUT, 0, self._loaded))
        self._signing_in = False
        self.setPage(self._page)
        self.setWindowTitle("iwf")
        self.titleChanged.connect(self.setWindowTitle)
        self.resize(1360, 860)
        if self._geometry.exists():
            self.restoreGeometry(QByteArray(self._geometry.read_bytes()))

    def connect_to_server(self) -> None:
        """A page whose server comes back at the same address recovers by itself."""
        server = running_server(self._settings)
        if server and server.url != self._page.server_url:
            self._sign_in()

    def bring_up(self, query: str | None = None) -> None:
        if query:
            self.load(QUrl(f"{self._page.server_url}/?{query}"))
        self.showNormal() if self.isMinimized() else self.show()
        self.raise_()
        self.activateWindow()

    def shows(self, query: str) -> bool:
        name, _, value = query.partition("&")[0].partition("=")
        return bool(self.isActiveWindow() and QUrlQuery(self.url()).queryItemValue(name) == value)

    def closeEvent(self, event: Any) -> None:
        with suppress(OSError):
            self._geometry.write_bytes(self.saveGeometry().data())
        event.accept()  # which only hides it
        if not QSystemTrayIcon.isSystemTrayAvailable():
            QApplication.quit()

    def _sign_in(self) -> None:
        if server := running_server(self._settings):
            with suppress(Refusal):
                link = sign_in_link(self._settings, server)
                self._page.server_url, self._signing_in = server.url, True
                self.load(QUrl(f"{link}&{self.url().query(QUrl.FullyEncoded)}"))

    def _loaded(self, signed_out: bool) -> None:
        """After a new token, it signs itself in again: it runs as the user, and can read that."""
        just_tried, self._signing_in = self._signing_in, False
        if signed_out and not just_tried:
            self._sign_in()

    def _follow_link(self, request: Any) -> None:
        url = request.requestedUrl()
        self.load(url) if self._page.is_ours(url) else open_outside(url)

    def _save(self, download: Any) -> None:
        suggested = Path(download.downloadDirectory(), download.downloadFileName())
        if chosen := QFileDialog.getSaveFileName(self, "Save", str(suggested))[0]:
            download.setDownloadDirectory(str(Path(chosen).parent))
            download.setDownloadFileName(Path(chosen).name)
            download.accept()
