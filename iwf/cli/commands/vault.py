"""Asking for Bitwarden's master password, which must not stand on a command line."""

import sys

import click

from ...api.vault import UnlockVault
from ...client import Client
from ...settings import Settings
from ..display import show
from ..operations import command


@command
def unlock(as_json: bool, yes: bool) -> None:
    """Unlock Bitwarden until the server stops. Without a terminal, reads standard input."""
    if sys.stdin.isatty():
        password = click.prompt("Master password", hide_input=True, err=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    show(Client(Settings()).call(UnlockVault(password)), as_json)


COMMANDS = {"vault.unlock": unlock}
