"""Installing a newer release."""

from ...api.computer import CheckForUpdate, UpdateStatus
from ...client import Client
from ...settings import Settings
from ..display import describe, progress, show
from ..operations import command, confirm


@describe.register
def _status(status: UpdateStatus) -> str:
    if status.newer:
        return (
            f"iwf {status.newer} is out; this is {status.version}. Get it with: iwf update install"
        )
    return f"iwf {status.version} is the latest release."


@command
def install(as_json: bool, yes: bool) -> None:
    """Download the latest release, verify it, and install it. Agents go on."""
    from ...updates.install import install as install_update

    client = Client(Settings())
    status = client.call(CheckForUpdate())
    if not status.newer:
        return show(status, as_json)
    confirm(f"Update iwf from {status.version} to {status.newer}?", yes)
    with progress("Updating"):
        said = install_update(client)
    return show(said, as_json)


COMMANDS = {"update.install": install}
