"""Network access: a second listener, Tailscale Serve, or the user's own proxy."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from ..api.network import (
    Interface,
    LeaveTailnet,
    NetworkStatus,
    ServeOnTailnet,
    SetNetwork,
    ShowNetwork,
    Tailnet,
)
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from .addresses import checked_address, checked_url, http_url, interfaces, is_local
from .listener import Accept, Listener, Place
from .tailscale import Tailscale

_RETRY_SECONDS = 5
log = logging.getLogger(__name__)


class NetworkAccess(Struct):
    """What is saved. The interface's name outlasts a change of its address."""

    enabled: bool = False
    interface: Interface | None = None
    tailnet_name: str | None = None
    port: int | None = None
    public_url: str | None = None
    serve_url: str | None = None
    serve_target: str | None = None


class Network(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.watchers: list[Callable[[], None]] = []
        """Called when `urls` may have changed."""
        self._saved = engine.database.setting(NetworkAccess)
        self._tailscale = Tailscale(engine.settings)
        named = engine.settings.get("PUBLIC_URL")
        self._named_url = checked_url(named, "IWF_PUBLIC_URL") if named else None
        self._own_url = ""
        self._listener: Listener | None = None
        self._problem: str | None = None

    def serve(self, url: str, accept: Accept | None) -> None:
        """Called by the web server once it listens at `url`."""
        self._own_url = url
        if accept and not self.engine.settings.get("HOST"):
            self._listener = Listener(accept)
        self.engine.spawn(self._resume_listening())
        self.engine.spawn(self._resume_serve())

    def urls(self) -> list[str]:
        """Where other devices reach iwf, the best first."""
        saved = self._saved
        urls = [self._named_url or saved.public_url, saved.serve_url]
        if place := self._listener and self._listener.place:
            urls += [saved.tailnet_name and http_url(saved.tailnet_name, place[1])]
            urls += [http_url(*place)]
        elif self._wide:
            urls += [http_url(found.address, self._own_port) for found in interfaces()]
        elif not is_local(self._own_url):
            urls += [self._own_url]
        return [url for url in urls if url]

    def best_url(self) -> str:
        """The address to put in a link that may be opened anywhere."""
        return next(iter(self.urls()), self._own_url)

    @handles(ShowNetwork)
    async def show(self, _: ShowNetwork) -> NetworkStatus:
        tailnet, saved = await self._tailnet(), self._saved
        return NetworkStatus(
            enabled=saved.enabled if self._listener else not is_local(self._own_url) or self._wide,
            address=(saved.interface.address if saved.interface else None)
            if self._listener
            else self.engine.settings.get("HOST"),
            port=self._port(saved),
            public_url=self._named_url or saved.public_url,
            urls=self.urls(),
            problem=self._problem,
            fixed=self._fixed(),
            interfaces=interfaces(tailnet.address),
            tailnet=tailnet,
        )

    @handles(SetNetwork)
    async def set(self, request: SetNetwork) -> NetworkStatus:
        for field, reason in self._fixed().items():
            if getattr(request, field) is not None:
                raise Refusal(reason, "Change it there, and start iwf again.")
        if request.port is not None and not 1024 <= request.port <= 65535:
            raise invalid(f"Port {request.port} cannot be used.", "Choose from 1024 to 65535.")
        tailnet = await self._tailnet()
        wanted = replace(self._saved, port=request.port or self._saved.port)
        if request.public_url is not None:
            wanted.public_url = checked_url(request.public_url) if request.public_url else None
        if request.enabled is not None:
            wanted.enabled = request.enabled
        if request.address or (wanted.enabled and not wanted.interface):
            wanted.interface = _choose(request.address, interfaces(tailnet.address))
            wanted.tailnet_name = tailnet.name if wanted.interface.tailscale else None
        if request == SetNetwork(public_url=request.public_url):
            self._save(wanted)
        else:
            self._listen(wanted)
        return await self.show(ShowNetwork())

    @handles(ServeOnTailnet)
    async def serve_on_tailnet(self, _: ServeOnTailnet) -> NetworkStatus:
        await self._serve_on_tailnet()
        return await self.show(ShowNetwork())

    @handles(LeaveTailnet)
    async def leave_tailnet(self, _: LeaveTailnet) -> NetworkStatus:
        await self._tailscale.withdraw(self._saved.serve_target or self._own_url)
        self._save(replace(self._saved, serve_url=None, serve_target=None))
        return await self.show(ShowNetwork())

    @property
    def _wide(self) -> bool:
        return self.engine.settings.host in ("0.0.0.0", "::")

    @property
    def _own_port(self) -> int:
        return urlsplit(self._own_url).port or 80

    def _port(self, saved: NetworkAccess) -> int:
        return (not self._fixed().get("port") and saved.port) or self._own_port

    def _fixed(self) -> dict[str, str]:
        """The environment wins."""
        settings, fixed = self.engine.settings, {}
        if not self._listener:
            reason = "panel serve chooses the address, with --address and --port."
            if settings.get("HOST"):
                reason = f"IWF_HOST or --host sets the address to {settings.host}."
            fixed = dict.fromkeys(("enabled", "address", "port"), reason)
        elif settings.port:
            fixed["port"] = f"IWF_PORT or --port sets the port to {settings.port}."
        if self._named_url:
            fixed["public_url"] = "IWF_PUBLIC_URL sets the proxy's address."
        return fixed

    def _place(self, saved: NetworkAccess) -> Place | None:
        if not (saved.enabled and saved.interface):
            return None
        return saved.interface.address, self._port(saved)

    def _listen(self, wanted: NetworkAccess) -> None:
        assert self._listener
        self._listener.move(self._place(wanted), lambda: self._store(wanted))
        self._problem = None
        self._announce()

    def _store(self, wanted: NetworkAccess) -> None:
        self.engine.database.save_setting(wanted)
        self._saved = wanted

    def _save(self, wanted: NetworkAccess) -> None:
        self._store(wanted)
        self._announce()

    def _announce(self) -> None:
        for watcher in self.watchers:
            watcher()
        self.engine.changes.publish("network")

    async def _tailnet(self) -> Tailnet:
        saved = self._saved
        try:
            status = await self._tailscale.status()
            serving = saved.serve_target and await self._tailscale.serves(saved.serve_target)
        except Refusal as refusal:
            return Tailnet(problem=str(refusal))
        return Tailnet(status.address, status.name, url=saved.serve_url if serving else None)

    async def _serve_on_tailnet(self) -> None:
        url = await self._tailscale.serve(self._own_url, self._saved.serve_target)
        self._save(replace(self._saved, serve_url=url, serve_target=self._own_url))

    async def _resume_listening(self) -> None:
        """After a boot, Wi-Fi and Tailscale may come up later than iwf."""
        while self._listener and not self._listener.place and self._saved.enabled:
            last = self._saved.interface
            assert last
            current = [found for found in interfaces() if found.name == last.name]
            interface = current[0] if current and last not in current else last
            try:
                self._listen(replace(self._saved, interface=interface))
            except Refusal as refusal:
                if self._problem != str(refusal):
                    log.warning("%s", refusal)
                    self._problem = str(refusal)
                    self._announce()
                await asyncio.sleep(_RETRY_SECONDS)

    async def _resume_serve(self) -> None:
        """If iwf got another port this time, Serve must not pass credentials to the old one."""
        while (target := self._saved.serve_target) and target != self._own_url:
            with suppress(Refusal):
                if await self._tailscale.serves(target):
                    return await self._serve_on_tailnet()
                return self._save(replace(self._saved, serve_url=None, serve_target=None))
            await asyncio.sleep(_RETRY_SECONDS)
        return None


def _choose(wanted: str | None, choices: list[Interface]) -> Interface:
    for choice in choices:
        if wanted is None or wanted.lower() in (choice.name.lower(), choice.address):
            return choice
    if wanted is None:
        raise Refusal("This computer is on no network.", "Connect it, or start Tailscale.")
    return Interface(address := checked_address(wanted), address)
