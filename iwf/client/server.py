"""Finding the server of a data folder, and starting one if there is none."""

import fcntl
import os
import sys
import time
from pathlib import Path

import msgspec
from msgspec import Struct

from ..access.keys import agent_token_for
from ..errors import Refusal, storage_failed, unavailable
from ..settings import Settings
from ..writing import write_whole

START_SECONDS = 90
STOP_SECONDS = 30
SERVER_URL = "IWF_SERVER_URL"
"""Set for an agent in a sandbox, which cannot see the data folder."""


class Server(Struct):
    pid: int
    url: str
    login_url: str
    token: str


def announce(settings: Settings, server: Server) -> None:
    """Publish the server's address. It counts for as long as this process lives."""
    path = settings.home / "server.json"
    write_whole(path, msgspec.json.encode(server), private=True)
    fcntl.flock(os.open(path, os.O_RDONLY), fcntl.LOCK_EX)


def running_server(settings: Settings) -> Server | None:
    # By the lock and not by the port: the token must not go to whoever took a dead server's port.
    try:
        with (settings.home / "server.json").open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return msgspec.json.decode(file.read(), type=Server)
    except (FileNotFoundError, NotADirectoryError):
        if (url := os.environ.get(SERVER_URL)) and (token := agent_token_for(settings.home)):
            return Server(0, url, url, token)
    return None


def await_server(settings: Settings, seconds: float) -> Server | None:
    deadline = time.monotonic() + seconds
    while not (server := running_server(settings)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return server


def await_end(settings: Settings, server: Server) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    while (running := running_server(settings)) and running.pid == server.pid:
        if time.monotonic() > deadline:
            raise Refusal("The server is still running.", f"End it with: kill -9 {server.pid}")
        time.sleep(0.02)


def start_server(settings: Settings) -> Server:
    """Start one in the background. Of several started at once, one stays and all find it."""
    import subprocess

    log = settings.home / "server.log"
    # Started by an agent's command, it must not be swept away with that agent.
    own = ("IWF_LAUNCH", "IWF_TASK", "IWF_AGENT_TOKEN")
    env = {k: v for k, v in os.environ.items() if k not in own} | {"IWF_HOME": str(settings.home)}
    try:
        settings.make_home()
        with log.open("ab") as output:
            start = output.tell()
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "iwf", "serve", "--no-open"],
                cwd=Path("/"),
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=output,
                start_new_session=True,
            )
    except OSError as error:
        raise storage_failed(error) from None
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        ended = process.poll() is not None
        if server := await_server(settings, 0.05):
            return server
        if ended:
            said = log.read_bytes()[start:].decode(errors="replace").strip()
            raise Refusal(said.removeprefix("iwf: ") or f"The server did not start. See {log}.")
    raise unavailable(f"The server did not start within {START_SECONDS} seconds.", f"See {log}.")
