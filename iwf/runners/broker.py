"""The nats-server that iwf starts for itself. It listens on loopback, and ends with the server."""

import asyncio
import json
import os
import re
import shutil
from collections import deque

from ..errors import Refusal
from ..host.environment import user_environment
from ..settings import Settings
from ..writing import write_whole

_ELSEWHERE = ("/usr/sbin", "/usr/local/sbin", "/usr/local/bin", "/opt/homebrew/bin")
# Its standard input closes when the server dies, however that happens.
_UNTIL_INPUT_ENDS = 'exec 3<&0; (read -r _ <&3; kill 0) 2>/dev/null & exec "$@" </dev/null 3<&-'
_LISTENING = re.compile(r"Listening for client connections on (\S+)")


def find_broker(settings: Settings) -> str:
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), *_ELSEWHERE])
    if found := shutil.which(name := settings.get("NATS_BIN") or "nats-server", path=path):
        return found
    raise Refusal(
        f"Runners need the program {name}, which was not found.",
        "Install it on this machine: apt install nats-server, brew install nats-server, or a "
        "release from nats.io. Or set IWF_NATS_BIN to its path, or IWF_NATS_URL to a cluster.",
    )


class Broker:
    def __init__(self, settings: Settings, token: str) -> None:
        self._settings, self._token = settings, token
        self._process: asyncio.subprocess.Process | None = None
        self._reading: asyncio.Task[None] | None = None
        self._said: deque[str] = deque(maxlen=5)
        self._url = ""

    async def url(self) -> str:
        """Where it listens, once it does. If it has died, it is started again."""
        if not (self._url and self._reading and not self._reading.done()):
            await self._start()
        return self._url

    def close(self) -> None:
        self._url = ""
        if self._process and self._process.stdin:
            self._process.stdin.close()

    async def _start(self) -> None:
        self.close()
        program, folder = find_broker(self._settings), self._settings.home / "nats"
        folder.mkdir(exist_ok=True)
        config = {
            "listen": "127.0.0.1:-1",
            "authorization": {"token": self._token},
            "jetstream": {"store_dir": "."},
        }
        write_whole(folder / "server.conf", json.dumps(config, indent=1).encode(), private=True)
        self._process = process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _UNTIL_INPUT_ENDS, "sh", program, "-c", "server.conf"),
            cwd=folder,
            env=user_environment(),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,
        )
        assert process.stderr
        self._said.clear()
        while line := (await process.stderr.readline()).decode(errors="replace"):
            self._said.append(line.strip())
            if address := _LISTENING.search(line):
                self._url = f"nats://{self._token}@{address[1]}"
                self._reading = asyncio.create_task(_drain(process.stderr))
                return
        words = "\n".join(self._said)
        raise Refusal(f"{program} did not start:\n{words}", "It must be version 2.9 or newer.")


async def _drain(stream: asyncio.StreamReader) -> None:
    while await stream.read(65536):
        pass
