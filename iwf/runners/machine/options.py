"""How a runner is set up, and what it tells the server of its machine."""

import os
import platform
import re
import secrets
import shutil
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from ...agents.runtimes import RUNTIMES, find_program
from ...errors import Refusal, invalid
from ...settings import Settings
from ...writing import write_whole
from ..choice import WORD, words_in
from ..protocol import Status


class Options(Struct):
    server: str
    name: str
    max_jobs: int
    labels: list[str]
    root: str | None
    custom: bool

    def __post_init__(self) -> None:
        self.server, self.name = self.server.strip().rstrip("/"), checked_word(self.name)
        self.labels = list(map(checked_word, words_in(",".join(self.labels))))
        self.root = self.root and str(Path(self.root).expanduser().resolve())
        if not _is_address(self.server):
            raise invalid(
                f"{self.server.partition('?')[0][:80]!r} is not the server's address.",
                "Write it as http://HOST:PORT or https://HOST, with no token in it.",
            )

    def settings(self) -> Settings:
        home = home_of(self.name)
        worktrees = Path(self.root, f"iwf-{self.name}") if self.root else home / "worktrees"
        return Settings(home, IWF_WORKTREES_DIR=str(worktrees), IWF_ATTACHMENTS_DIR="attachments")

    def arguments(self) -> list[str]:
        return [
            *("--server", self.server, "--name", self.name, "--max-jobs", str(self.max_jobs)),
            *(f"--label={label}" for label in self.labels),
            *([f"--root={self.root}"] if self.root else ()),
            *(() if self.custom else ["--no-custom"]),
        ]

    def token(self) -> str:
        """From the environment, or as `iwf runner install` saved it."""
        saved = self.settings().home / "token"
        given = Settings().get("RUNNER_TOKEN") or (saved.read_text() if saved.exists() else "")
        if not re.fullmatch(r"[!-~]+", given.strip()):
            raise invalid(
                "IWF_RUNNER_TOKEN is not set to a token.",
                f"Get one on the server: iwf runner add {self.name}",
            )
        return given.strip()

    def save_token(self) -> None:
        write_whole(self.settings().home / "token", self.token().encode(), private=True)


def checked_word(word: str) -> str:
    if not re.fullmatch(WORD, word):
        remedy = "Use up to 40 letters, digits, dots and dashes."
        raise invalid(f"{word[:60]!r} cannot be a name or a label.", remedy)
    return word.lower()


def home_of(name: str) -> Path:
    """Each runner of a machine has a folder of its own."""
    return Settings().home / "runners" / name


def _is_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        extras = url.query or url.fragment or url.username or url.port == 0
    except ValueError:
        return False
    return url.scheme in ("http", "https") and bool(url.hostname) and not extras


def machine_id(settings: Settings) -> str:
    """It lasts as long as the folder that says which agents were started."""
    if not (file := settings.home / "machine").exists():
        write_whole(file, secrets.token_hex(16).encode(), private=True)
    return file.read_text()


def offered_runtimes(options: Options, settings: Settings) -> list[str]:
    found = []
    for name, runtime in RUNTIMES.items():
        if options.custom or "command" not in runtime.can:
            with suppress(Refusal):
                find_program(runtime, settings)
                found.append(name)
    return found


def status_of(options: Options, settings: Settings, runtimes: list[str], sandbox: bool) -> Status:
    system = "macos" if sys.platform == "darwin" else sys.platform
    processor = platform.machine().lower().replace("aarch64", "arm64")
    return Status(
        host=socket.gethostname(),
        runtimes=runtimes,
        labels=list(dict.fromkeys([*options.labels, system, processor])),
        slots=options.max_jobs,
        sandbox=sandbox,
        cpus=os.cpu_count() or 1,
        load=round(os.getloadavg()[0], 2),
        free_bytes=min(shutil.disk_usage(f).free for f in (settings.home, settings.worktrees)),
        clock=time.time(),
    )
