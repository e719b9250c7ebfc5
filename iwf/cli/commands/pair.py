"""Signing another device in, from the terminal."""

import io

import click

from ...api.access import PairDevice
from ...client import Client
from ...settings import Settings
from ..display import show
from ..operations import command


@command
@click.option("--url", help="iwf's address as that device reaches it; by default the best known.")
def pair(url: str | None, as_json: bool, yes: bool) -> None:
    """Show a QR code and a link that sign one device in."""
    import segno

    pairing = Client(Settings()).call(PairDevice(url))
    if as_json:
        return show(pairing, as_json)
    # White on black whatever the terminal's theme, since cameras need the modules dark.
    segno.make_qr(pairing.link).terminal(out=(drawing := io.StringIO()), compact=True, border=2)
    for line in drawing.getvalue().splitlines():
        click.secho(line, fg="bright_white", bg="black")
    click.echo(f"\nScan it, or open {pairing.link}")
    click.echo(f"The code {pairing.code} works once, within {pairing.seconds // 60} minutes.")
    if pairing.local:
        click.echo(
            "\nOnly this computer can open that link. For a phone, first run: iwf tailscale on\n"
            "or, on a network that you trust: iwf network set --enabled"
        )
    return None


COMMANDS = {"pair": pair}
