"""Reading the latest release, in the form that GitHub, Gitea and Forgejo give it."""

import hashlib
import platform
import re
import sys
from collections.abc import AsyncIterator
from pathlib import Path

import httpx
import msgspec
from packaging.version import InvalidVersion, Version

from ..errors import Refusal, invalid, too_large, unavailable
from ..network.addresses import is_local

CHECKSUMS = "SHA256SUMS"
BUILT_IN_ADDRESS = Path(sys.prefix, "iwf-releases")
"""Only an installation from the installer has this file."""
_TEXT_BYTES = 2_000_000
_FILE_BYTES = 2_000_000_000
_TIMEOUT_SECONDS = 30


class Asset(msgspec.Struct):
    name: str
    browser_download_url: str


class Release(msgspec.Struct):
    tag_name: str
    assets: list[Asset] = []

    @property
    def version(self) -> Version:
        return Version(self.tag_name)

    def address_of(self, name: str) -> str:
        for asset in self.assets:
            if asset.name == name:
                return asset.browser_download_url
        raise Refusal(f"Release {self.version} has no file {name}.", "Try again later.")


def installer_name(version: object) -> str:
    return f"iwf-{version}-{sys.platform}-{platform.machine()}.run"


def file_name(version: Version) -> str:
    """The file of a release that updates this installation."""
    return (
        installer_name(version) if BUILT_IN_ADDRESS.exists() else f"iwf-{version}-py3-none-any.whl"
    )


async def latest(address: str) -> Release:
    try:
        release = msgspec.json.decode(await _text(address), type=Release)
        _ = release.version
    except (msgspec.DecodeError, InvalidVersion) as error:
        raise unavailable(
            f"{address} does not describe a release: {error}.", "Check IWF_RELEASES_URL."
        ) from None
    return release


async def download(release: Release, folder: Path) -> Path:
    """The file appears under its name only once its checksum is the published one."""
    name = file_name(release.version)
    sums = await _text(release.address_of(CHECKSUMS))
    listed = re.search(rf"^([0-9a-fA-F]{{64}}) [ *]{re.escape(name)}\s*$", sums, re.MULTILINE)
    if not listed:
        raise Refusal(f"The release has no checksum for {name}.", "Nothing was installed.")
    folder.mkdir(exist_ok=True)
    partial, digest = folder / "partial", hashlib.sha256()
    try:
        with partial.open("wb") as file:
            async for chunk in _chunks(release.address_of(name), _FILE_BYTES):
                file.write(chunk)
                digest.update(chunk)
        if digest.hexdigest() != listed[1].lower():
            raise Refusal(
                f"The download of {name} is corrupt: its checksum is not the published one.",
                "It was deleted, and nothing was installed. Try again.",
            )
        for older in folder.glob("iwf-*"):
            older.unlink()
        return partial.replace(folder / name)
    finally:
        partial.unlink(missing_ok=True)


async def _text(address: str) -> str:
    content = b"".join([chunk async for chunk in _chunks(address, _TEXT_BYTES)])
    return content.decode("utf-8-sig", "replace")


async def _insist_on_https(request: httpx.Request) -> None:
    """A checksum proves nothing if it can be changed on its way. Redirects pass here too."""
    if request.url.scheme != "https" and not is_local(str(request.url)):
        raise invalid(f"{request.url} is not an https address.", "Updates come only over HTTPS.")


async def _chunks(address: str, limit: int) -> AsyncIterator[bytes]:
    hooks = {"request": [_insist_on_https]}
    try:
        async with (
            httpx.AsyncClient(
                follow_redirects=True, timeout=_TIMEOUT_SECONDS, event_hooks=hooks
            ) as http,
            http.stream("GET", address) as reply,
        ):
            if not reply.is_success:
                raise unavailable(f"{address} answered {reply.status_code}.", "Try again later.")
            size = 0
            async for chunk in reply.aiter_bytes():
                if (size := size + len(chunk)) > limit:
                    raise too_large(address, limit, "Check IWF_RELEASES_URL.")
                yield chunk
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = f"{address} could not be read: {str(error) or 'it timed out'}."
        raise unavailable(cause, "Check the network, and try again.") from None
