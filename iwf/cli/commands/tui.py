"""Opening the terminal interface."""

import sys

import click

from ...client import Client
from ...client.transport import RemoteGateway
from ...errors import Refusal
from ...settings import Settings
from ..operations import command


@command
@click.option("--workspace", metavar="NAME", help="Show only this workspace.")
def tui(workspace: str | None, as_json: bool, yes: bool) -> None:
    """Follow and steer the inbox, tasks and teams in this terminal, also over SSH."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refusal("iwf tui needs a terminal.", "Over SSH, run: ssh -t HOST iwf tui")
    from ...tui.app import Dashboard

    settings = Settings()
    names = [known.name for known in Client(settings).workspace.list()]
    if workspace and workspace not in names:
        raise Refusal(f"There is no workspace {workspace!r}.", "See: iwf workspace list")
    app = Dashboard(RemoteGateway(settings), workspace)
    app.run()
    sys.exit(app.return_code)


COMMANDS = {"tui": tui}
