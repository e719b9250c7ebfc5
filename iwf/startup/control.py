"""Installing the service, and handing the data folder from one server to the next."""

import time
from contextlib import suppress

import psutil
from msgspec import Struct

from ..client.server import START_SECONDS, await_end, running_server
from ..errors import Refusal
from ..settings import Settings
from .managers import manager_for


class ServiceStatus(Struct):
    installed: bool
    running: bool
    url: str | None
    file: str
    logs: str


def status(settings: Settings) -> ServiceStatus:
    manager, server = manager_for(settings), running_server(settings)
    installed = manager.file.exists()
    running = bool(installed and server and manager.pid() == server.pid)
    url = server.url if server and running else None
    return ServiceStatus(installed, running, url, str(manager.file), manager.logs)


def install(settings: Settings) -> ServiceStatus:
    """Returns once the service answers."""
    settings.make_home()
    manager = manager_for(settings)
    manager.install()
    deadline = time.monotonic() + START_SECONDS
    while not (found := status(settings)).running:
        time.sleep(0.3)
        if time.monotonic() > deadline or not manager.pid():
            raise Refusal("The service is installed, but iwf did not start.", f"See: {found.logs}")
    return found


def stop_server(settings: Settings) -> bool:
    """By signal, which a server of any version understands. Agents go on."""
    if not (server := running_server(settings)):
        return False
    with suppress(psutil.NoSuchProcess):
        psutil.Process(server.pid).terminate()
    await_end(settings, server)
    return True
