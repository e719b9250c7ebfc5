"""Pairing devices, and signing them out."""

import secrets
import time
from collections.abc import Callable
from http import HTTPStatus

from sqlmodel import Session, col, delete, select

from ..api.access import (
    AdmitDevice,
    Device,
    ListDevices,
    NewSignInCode,
    PairDevice,
    Pairing,
    ReadRoster,
    RenameDevice,
    RenewToken,
    RevokeDevice,
    Roster,
    TouchDevice,
)
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal, missing
from ..network.addresses import checked_url, is_local
from ..network.service import Network
from .codes import CODE_SECONDS, Codes, code_link
from .keys import same
from .tables import DeviceRow

# In the order to try them: most browsers also claim to be some of the later ones.
_BROWSERS = {
    "iwf-desktop": "Desktop app",
    "Edg": "Edge",
    "Firefox": "Firefox",
    "FxiOS": "Firefox",
    "SamsungBrowser": "Samsung Internet",
    "Chrom": "Chrome",
    "CriOS": "Chrome",
    "Safari": "Safari",
}
_SYSTEMS = ("iPhone", "iPad", "Android", "Windows", "Mac", "Linux")


class Access(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.codes = Codes()
        self.watchers: list[Callable[[], object]] = []
        """Called when the roster or the token has changed, before the change is answered."""

    def open(self) -> None:
        self._network = self.engine.service(Network)
        self._network.watchers.append(self._changed)
        self._forget_other_tokens()

    def roster(self) -> Roster:
        with self.engine.database.transaction() as session:
            devices = frozenset(session.exec(select(DeviceRow.id)))
        return Roster(devices, self._network.urls())

    @handles(ReadRoster)
    async def read_roster(self, _: ReadRoster) -> Roster:
        return self.roster()

    @handles(NewSignInCode)
    async def new_code(self, _: NewSignInCode) -> str:
        return self.codes.new()

    @handles(PairDevice)
    async def pair(self, request: PairDevice) -> Pairing:
        import segno

        url = checked_url(request.url) if request.url else self._network.best_url()
        code = self.codes.new()
        link = code_link(url, code)
        qr = segno.make_qr(link).svg_data_uri(light="#fff", omitsize=True)
        return Pairing(link, code, CODE_SECONDS, qr, is_local(url))

    @handles(AdmitDevice)
    async def admit(self, request: AdmitDevice) -> Device:
        keys, now = self.engine.keys, time.time()
        if not (same(request.secret.strip(), keys.token) or self.codes.redeem(request.secret)):
            raise Refusal(
                "That code or token is wrong, used or expired.",
                "Get a new code with “iwf pair”, or in Settings on a device that is signed in.",
                HTTPStatus.UNAUTHORIZED,
            )
        with self.engine.database.transaction() as session:
            row = session.get(DeviceRow, request.known or "") or DeviceRow(
                id=secrets.token_hex(4),
                name=_name_of(request.user_agent),
                token_mark=keys.token_mark,
                paired_at=now,
                used_at=now,
            )
            row.used_at = now
            session.add(row)
        self._changed()
        return _shown(row)

    @handles(ListDevices)
    async def list_devices(self, _: ListDevices) -> list[Device]:
        with self.engine.database.transaction() as session:
            rows = session.exec(select(DeviceRow).order_by(col(DeviceRow.used_at).desc()))
            return [_shown(row) for row in rows]

    @handles(RenameDevice)
    async def rename(self, request: RenameDevice) -> Device:
        with self.engine.database.transaction() as session:
            row = device_row(session, request.id)
            row.name = " ".join(request.name.split()) or row.name
        self._changed()
        return _shown(row)

    @handles(TouchDevice)
    async def touch(self, request: TouchDevice) -> None:
        with self.engine.database.transaction() as session:
            device_row(session, request.id).used_at = time.time()

    @handles(RevokeDevice)
    async def revoke(self, request: RevokeDevice) -> Device:
        with self.engine.database.transaction() as session:
            session.delete(row := device_row(session, request.id))
        self.codes.clear()  # it may have made some
        self._changed()
        return _shown(row)

    @handles(RenewToken)
    async def renew_token(self, _: RenewToken) -> None:
        self.engine.keys.replace_token()
        self.codes.clear()
        try:
            self._forget_other_tokens()
        finally:
            self._changed()

    def _forget_other_tokens(self) -> None:
        """Their cookies are void already. This ends their push subscriptions too."""
        stale = col(DeviceRow.token_mark) != self.engine.keys.token_mark
        with self.engine.database.transaction() as session:
            session.exec(delete(DeviceRow).where(stale))

    def _changed(self) -> None:
        for watcher in self.watchers:
            watcher()
        self.engine.changes.publish("access")


def device_row(session: Session, device_id: str) -> DeviceRow:
    if row := session.get(DeviceRow, device_id):
        return row
    raise missing(f"There is no device {device_id!r}.", "See: iwf device list")


def _shown(row: DeviceRow) -> Device:
    return Device(row.id, row.name, row.paired_at, row.used_at)


def _name_of(user_agent: str) -> str:
    browser = next((name for mark, name in _BROWSERS.items() if mark in user_agent), "Browser")
    system = next((name for name in _SYSTEMS if name in user_agent), None)
    return f"{browser} on {system}" if system else browser
