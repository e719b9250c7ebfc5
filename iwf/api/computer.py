"""The computer that iwf runs on: keeping it awake, and updating iwf."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation


class Wakefulness(Struct):
    enabled: bool
    holding: Annotated[bool, about("It is being kept awake now.")]
    problem: str | None


class UpdateStatus(Struct, kw_only=True):
    version: str
    configured: Annotated[bool, about("There is an address to check.")]
    newer: Annotated[str | None, about("The latest release, if it is newer.")] = None
    checked_at: float | None = None
    problem: Annotated[str | None, about("Why the last check failed.")] = None


class Download(Struct):
    version: str
    path: str


@operation("awake.show", "GET /awake")
class ShowAwake(Operation[Wakefulness]):
    """Show whether iwf keeps the computer awake."""


@operation("awake.set", "PATCH /awake")
class SetAwake(Operation[Wakefulness]):
    """Choose whether to keep the computer awake while agents work or wait for an answer."""

    enabled: Annotated[bool, about("Keep it awake.")] = True


@operation("update.show", "GET /update", command=False)
class ShowUpdate(Operation[UpdateStatus]):
    """Show what the last check for updates found."""


@operation("update.check", "POST /update/check", progress="Checking")
class CheckForUpdate(Operation[UpdateStatus]):
    """Look for a newer release now."""


@operation("update.download", "POST /update/download", command=False)
class DownloadUpdate(Operation[Download]):
    """Download the newer release and verify its checksum. Nothing is installed."""
