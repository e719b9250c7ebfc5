"""Reaching iwf from other devices."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation


class Interface(Struct):
    name: str
    address: str
    tailscale: bool = False


class Tailnet(Struct):
    address: str | None = None
    name: Annotated[str | None, about("This computer's MagicDNS name.")] = None
    problem: Annotated[str | None, about("Why Tailscale cannot be used, and the remedy.")] = None
    url: Annotated[str | None, about("Where Tailscale Serve offers iwf.")] = None


class NetworkStatus(Struct, kw_only=True):
    enabled: bool
    address: str | None
    port: int
    public_url: Annotated[str | None, about("The address of your own reverse proxy.")]
    urls: Annotated[list[str], about("Where other devices reach iwf now, the best first.")]
    problem: Annotated[str | None, about("Why the saved address is not listened on.")]
    fixed: Annotated[dict[str, str], about("The fields that cannot be set here, and why.")]
    interfaces: Annotated[list[Interface], about("Tailscale's first.")]
    tailnet: Tailnet


@operation("network.show", "GET /network")
class ShowNetwork(Operation[NetworkStatus]):
    """Show how other devices can reach iwf."""


@operation("network.set", "PATCH /network")
class SetNetwork(Operation[NetworkStatus]):
    """Change network access, at once. If the address cannot be used, nothing changes."""

    enabled: Annotated[bool | None, about("Listen on an interface besides loopback.")] = None
    address: Annotated[str | None, about("An interface's name or address.")] = None
    port: Annotated[int | None, about("From 1024 to 65535.")] = None
    public_url: Annotated[str | None, about("Your reverse proxy's address; empty for none.")] = None


@operation("tailscale.on", "POST /network/tailscale", progress="Setting up Tailscale Serve")
class ServeOnTailnet(Operation[NetworkStatus]):
    """Offer iwf to your tailnet over HTTPS, through Tailscale Serve. It stays on loopback."""


@operation("tailscale.off", "DELETE /network/tailscale")
class LeaveTailnet(Operation[NetworkStatus]):
    """Take iwf out of Tailscale Serve, and leave the rest of its settings as they are."""
