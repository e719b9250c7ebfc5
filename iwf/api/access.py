"""Pairing, signed-in devices and the token."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation

DeviceId = Annotated[str, about("The device's id.", min_length=1)]


class Device(Struct):
    id: str
    name: str
    paired_at: float
    used_at: Annotated[float, about("Its last use, to the minute, in Unix seconds.")]


class Pairing(Struct):
    link: Annotated[str, about("Signs in the browser that opens it first.")]
    code: Annotated[str, about("The same, for typing into the sign-in page.")]
    seconds: Annotated[int, about("How long it lasts.")]
    qr: Annotated[str, about("The link as a QR code, in a data: address.")]
    local: Annotated[bool, about("Only this computer can open the link.")]


class Roster(Struct):
    """What the guard needs to know of the engine."""

    devices: frozenset[str] = frozenset()
    urls: list[str] = []


@operation("device.pair", "POST /pairings", command=False)
class PairDevice(Operation[Pairing]):
    """Make a link that signs one device in."""

    url: Annotated[str | None, about("iwf's address, as that device reaches it.")] = None


@operation("server.code", "POST /server/code", command=False)
class NewSignInCode(Operation[str]):
    """Make a code for /login?code= that works once, within five minutes."""


@operation("device.admit", "POST /devices", command=False)
class AdmitDevice(Operation[Device]):
    """Add a device for the token or a pairing code. The sign-in page calls this."""

    secret: str
    user_agent: str = ""
    known: Annotated[str | None, about("The device that this browser already is.")] = None


@operation("device.list", "GET /devices")
class ListDevices(Operation[list[Device]]):
    """List the browsers that are signed in, the last used first."""


@operation("device.rename", "PATCH /devices/{id}")
class RenameDevice(Operation[Device]):
    """Give a device another name."""

    id: DeviceId
    name: Annotated[str, about("The new name.", min_length=1, max_length=100)]


@operation("device.touch", "POST /devices/{id}/use", command=False)
class TouchDevice(Operation[None]):
    """Note that a device was used just now."""

    id: DeviceId


@operation("device.revoke", "DELETE /devices/{id}")
class RevokeDevice(Operation[Device]):
    """Sign a device out, and close its pages and terminals."""

    id: DeviceId


@operation("token.renew", "POST /token", confirm="Replace the token and sign every device out?")
class RenewToken(Operation[None]):
    """Replace the token, and sign every device out. Agents go on."""


@operation("roster.read", "GET /roster", command=False)
class ReadRoster(Operation[Roster]):
    """Read which devices and addresses are accepted. A server that relays follows this."""
