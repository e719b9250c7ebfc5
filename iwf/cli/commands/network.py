"""How network access and devices read in a terminal."""

import time

import click

from ...api.access import ListDevices
from ...api.network import NetworkStatus
from ...client import Client
from ...settings import Settings
from ..display import describe, show, table
from ..operations import command


@describe.register
def _network(status: NetworkStatus) -> str:
    tailnet = status.tailnet
    listening = f"on, {status.address or 'as panel serve says'}, port {status.port}"
    rows = [
        ("reachable at", ", ".join(status.urls) or "this computer only"),
        ("network access", listening if status.enabled else "off"),
        ("problem", status.problem),
        *(("note", reason) for reason in dict.fromkeys(status.fixed.values())),
        ("tailscale", tailnet.problem or f"{tailnet.name}, Serve {'on' if tailnet.url else 'off'}"),
        *(("interface", f"{found.name}, {found.address}") for found in status.interfaces),
    ]
    return table([(name, value) for name, value in rows if value], header=False)


@command
def list_devices(as_json: bool, yes: bool) -> None:
    """List the browsers that are signed in, the last used first."""
    devices = Client(Settings()).call(ListDevices())
    if as_json or not devices:
        return show(devices, as_json)
    rows = [(d.id, _when(d.used_at), _when(d.paired_at), d.name) for d in devices]
    return click.echo(table([("ID", "LAST USED", "PAIRED", "NAME"), *rows]))


def _when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


list_devices.name = "list"
COMMANDS = {"device.list": list_devices}
