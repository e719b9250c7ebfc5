"""Running iwf without a terminal: as a service, or as a desktop app."""

import os
import sys

from ...access.keys import agent_token_for
from ...errors import Refusal, forbidden
from ...settings import Settings
from ..display import progress, show
from ..operations import command


def _settings() -> Settings:
    if agent_token_for((settings := Settings()).home):
        raise forbidden("An agent may not start or stop iwf.", "Ask the user.")
    return settings


@command
def install(as_json: bool, yes: bool) -> None:
    """Run iwf now and at every login. Run it again after an upgrade; agents go on."""
    from ...startup import control

    with progress("Starting the service"):
        found = control.install(_settings())
    said = f"iwf runs at {found.url}, and starts when you log in. Open it with: iwf"
    if sys.platform == "linux":
        said += "\nTo have it run from boot, and after you log out: loginctl enable-linger"
    show(found if as_json else said, as_json)


@command
def status(as_json: bool, yes: bool) -> None:
    """Show whether the service is installed and runs. Exits 1 if it does not run."""
    from ...startup import control

    found = control.status(Settings())
    said = "The service is not installed. Install it with: iwf service install"
    if found.installed:
        state = (
            f"runs at {found.url}"
            if found.running
            else "is stopped. Start it with: iwf service install"
        )
        said = f"The service {state}\nFile: {found.file}\nLogs: {found.logs}"
    show(found if as_json else said, as_json)
    sys.exit(not found.running)


@command
def uninstall(as_json: bool, yes: bool) -> None:
    """Stop the service and remove it. Agents go on, and the data stays."""
    from ...startup.managers import manager_for

    manager = manager_for(_settings())
    if installed := manager.file.exists():
        manager.uninstall()
    said = "The service is removed." if installed else "The service was not installed."
    show({"removed": installed} if as_json else said, as_json)


@command
def run(as_json: bool, yes: bool) -> None:
    """What the service runs: iwf in your shell's environment, in place of one that runs."""
    from ...startup.control import stop_server
    from ...startup.shell import adopt_login_environment
    from ...web.launcher import serve_or_open

    adopt_login_environment()
    stop_server(settings := _settings())
    serve_or_open(settings, browse=False, as_json=False)


@command
def desktop(as_json: bool, yes: bool) -> None:
    """Open iwf in a window of its own, with a tray icon."""
    from importlib.util import find_spec

    from ...client.transport import Transport
    from ...startup.shell import adopt_login_environment

    if not find_spec("PySide6"):
        raise Refusal(
            "The desktop app is not installed.", "Install iwf with its extra: iwf[desktop]"
        )
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        raise Refusal("There is no display to open a window on.", "Use a browser: iwf")
    if not sys.stdin.isatty():
        adopt_login_environment()
    Transport(settings := _settings()).server()  # before Qt adds variables of its own
    try:
        from ...desktop.app import run_desktop
    except ImportError as error:
        raise Refusal(f"Qt cannot load: {error}.", "Install that library, and try again.") from None
    sys.exit(run_desktop(settings))


COMMANDS = {
    "service.install": install,
    "service.status": status,
    "service.uninstall": uninstall,
    "service.run": run,
    "desktop": desktop,
}
