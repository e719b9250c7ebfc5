"""This computer's interfaces, and the addresses that iwf is known by."""

import ipaddress
import re
import socket
from urllib.parse import urlsplit

import psutil

from ..api.network import Interface
from ..errors import invalid

_DEFAULT_PORTS = {"http": 80, "https": 443}
_VIRTUAL = ("docker", "br-", "veth", "virbr", "bridge", "vmnet")


def interfaces(tailnet_address: str | None = None) -> list[Interface]:
    """Those that another device might reach: Tailscale's first, containers' bridges last."""
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    found = [
        Interface(name, entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up
        and entry.family == socket.AF_INET
        and entry.address != tailnet_address
        and not entry.address.startswith(("127.", "169.254."))
    ]
    found.sort(key=lambda interface: interface.name.startswith(_VIRTUAL))
    return [Interface("Tailscale", tailnet_address, True), *found] if tailnet_address else found


def http_url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def checked_address(text: str) -> str:
    try:
        address = ipaddress.ip_address(text.strip())
    except ValueError:
        raise invalid(f"{text!r} is no interface or address.", "See: iwf network show") from None
    if address.is_unspecified:
        raise invalid(f"{text} is every interface.", "Choose one, or start iwf with IWF_HOST set.")
    return str(address)


def checked_url(text: str, name: str = "it") -> str:
    """As a browser writes it in `Origin`, followed by the path without its last slash."""
    refusal = invalid(
        f"{text[:200]!r} is not an address.", f"Write {name} as https://example.org/iwf."
    )
    try:
        url = urlsplit(text.strip())
        port, host = url.port, (url.hostname or "").encode("idna").decode()
    except ValueError:
        raise refusal from None
    plain = re.fullmatch(r"[\w.-]+|[0-9a-f]*:[0-9a-f:.]+", host) and re.fullmatch(
        r"[A-Za-z0-9_.~/-]{0,200}", url.path
    )
    if url.scheme not in _DEFAULT_PORTS or not plain or url.query or url.fragment or url.username:
        raise refusal
    netloc = f"[{host}]" if ":" in host else host
    if port not in (None, _DEFAULT_PORTS[url.scheme]):
        netloc += f":{port}"
    return f"{url.scheme}://{netloc}{url.path.rstrip('/')}"
