"""Checking for a newer release. Installing one is the business of whoever asks the user."""

import asyncio
import time
from contextlib import suppress

from msgspec.structs import replace
from packaging.version import Version

from .. import __version__
from ..api.computer import CheckForUpdate, Download, DownloadUpdate, ShowUpdate, UpdateStatus
from ..engine.service import Service, handles
from ..errors import Refusal
from . import releases
from .releases import BUILT_IN_ADDRESS, Release

_FIRST_CHECK_SECONDS = 5
_CHECK_SECONDS = 6 * 3600


class Updates(Service):
    def open(self) -> None:
        settings = self.engine.settings
        built_in = BUILT_IN_ADDRESS.read_text().strip() if BUILT_IN_ADDRESS.exists() else None
        self._address = settings.get("RELEASES_URL") or built_in
        self._status = UpdateStatus(version=__version__, configured=bool(self._address))
        self._downloading = asyncio.Lock()
        off = (settings.get("UPDATE_CHECK") or "").lower() in ("off", "0", "false", "no")
        if self._address and not off:
            self.engine.spawn(self._keep_checking())

    @handles(ShowUpdate)
    async def show(self, _: ShowUpdate) -> UpdateStatus:
        return self._status

    @handles(CheckForUpdate)
    async def check(self, _: CheckForUpdate) -> UpdateStatus:
        await self._newer()
        return self._status

    @handles(DownloadUpdate)
    async def download(self, _: DownloadUpdate) -> Download:
        if not (release := await self._newer()):
            raise Refusal(f"iwf {__version__} is the latest release.")
        async with self._downloading:
            path = await releases.download(release, self.engine.settings.home / "updates")
        return Download(str(release.version), str(path))

    async def _keep_checking(self) -> None:
        await asyncio.sleep(_FIRST_CHECK_SECONDS)
        while True:
            with suppress(Refusal):
                await self._newer()
            await asyncio.sleep(_CHECK_SECONDS)

    async def _newer(self) -> Release | None:
        if not self._address:
            raise Refusal("No release address is configured.", "Set IWF_RELEASES_URL.")
        try:
            release = await releases.latest(self._address)
        except Refusal as refusal:
            self._report(problem=str(refusal))
            raise
        is_newer = release.version > Version(__version__)
        newer = str(release.version) if is_newer else None
        self._report(newer=newer, checked_at=time.time(), problem=None)
        return release if is_newer else None

    def _report(self, **found: object) -> None:
        self._status = replace(self._status, **found)
        self.engine.changes.publish("update")
