"""The service managers: a systemd user unit on Linux, and a launchd agent on macOS."""

import os
import plistlib
import re
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from ..access.keys import folder_mark
from ..errors import Refusal, invalid
from ..settings import Settings

COMMAND = (sys.executable, "-P", "-m", "iwf", "service", "run")
_PLAIN = re.compile(r"[\w:/.=-]+")


class Manager(ABC):
    """Its service starts at login and after a crash. Stopping it ends only the server."""

    file: Path
    logs: str
    """Where the user finds the server's output."""

    def __init__(
        self, settings: Settings, command: Sequence[str] = COMMAND, part: str = ""
    ) -> None:
        """`part` names a service beside the server's, such as a runner."""
        self.home, self.command = settings.home, tuple(command)
        usual = self.home == Path("~/.iwf").expanduser().resolve()
        self.name = "iwf" if usual else f"iwf-{folder_mark(self.home)}"
        self.name += part and f"-{part}"
        # The login shell's PATH goes before this one, which serves if that cannot be read.
        self.environment = {"IWF_HOME": str(self.home), "PATH": os.environ.get("PATH", os.defpath)}

    def install(self) -> None:
        """Also upgrades. If the manager refuses, the file is as it was."""
        definition = self.definition()
        before = self.file.read_bytes() if self.file.exists() else None
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(definition)
        try:
            self._start()
        except Refusal:
            self.file.write_bytes(before) if before else self.file.unlink()
            raise

    @abstractmethod
    def definition(self) -> bytes: ...

    @abstractmethod
    def uninstall(self) -> None: ...

    @abstractmethod
    def pid(self) -> int | None:
        """The process that the manager runs now."""

    @abstractmethod
    def _start(self) -> None: ...


class Systemd(Manager):
    def __init__(
        self, settings: Settings, command: Sequence[str] = COMMAND, part: str = ""
    ) -> None:
        super().__init__(settings, command, part)
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self.file = config / "systemd" / "user" / f"{self.name}.service"
        self.logs = f"journalctl --user -u {self.name}"

    def definition(self) -> bytes:
        program, *args = self.command
        words = (
            word if _PLAIN.fullmatch(word) else _quoted(word.replace("$", "$$")) for word in args
        )
        variables = (_quoted(f"{name}={value}") for name, value in self.environment.items())
        lines = [
            "[Unit]",
            "Description=iwf, which runs your coding agents",
            "[Service]",
            f"ExecStart={_quoted(program)} {' '.join(words)}",
            f"Environment={' '.join(variables)}",
            "Restart=on-failure",
            "RestartSec=3",
            "# Agents share the unit's control group, and must outlast the server and each other.",
            "KillMode=process",
            "OOMPolicy=continue",
            "TasksMax=infinity",
            "[Install]",
            "WantedBy=default.target",
        ]
        return os.fsencode("\n".join(lines) + "\n")

    def uninstall(self) -> None:
        self._systemctl("disable", "--now", self.file.name)
        self.file.unlink()
        self._systemctl("daemon-reload")

    def pid(self) -> int | None:
        return int(self._systemctl("show", "--property=MainPID", "--value", self.file.name)) or None

    def _start(self) -> None:
        self._systemctl("daemon-reload")
        self._systemctl("enable", self.file.name)
        self._systemctl("restart", self.file.name)

    def _systemctl(self, *args: str) -> str:
        remedy = "It needs systemd's user session. In WSL, set systemd=true in /etc/wsl.conf."
        return _run(["systemctl", "--user", *args], remedy)


class Launchd(Manager):
    def __init__(
        self, settings: Settings, command: Sequence[str] = COMMAND, part: str = ""
    ) -> None:
        super().__init__(settings, command, part)
        self._label = f"local.{self.name}"
        self._domain = f"gui/{os.getuid()}"
        self.file = Path.home() / "Library" / "LaunchAgents" / f"{self._label}.plist"
        self.logs = str(self.home / f"{part or 'server'}.log")

    def definition(self) -> bytes:
        return plistlib.dumps(
            {
                "Label": self._label,
                "ProgramArguments": self.command,
                "EnvironmentVariables": self.environment,
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},
                "AbandonProcessGroup": True,
                "ProcessType": "Interactive",  # or macOS throttles every agent
                "StandardErrorPath": self.logs,
            }
        )

    def uninstall(self) -> None:
        self._unload()
        self.file.unlink()

    def pid(self) -> int | None:
        for line in self._launchctl("list").splitlines():
            if line.split()[-1:] == [self._label] and (pid := line.split()[0]).isdecimal():
                return int(pid)
        return None

    def _start(self) -> None:
        self._unload()
        self._launchctl("enable", f"{self._domain}/{self._label}")
        self._launchctl("bootstrap", self._domain, str(self.file))

    def _unload(self) -> None:
        if self._label in self._launchctl("list").split():
            self._launchctl("bootout", f"{self._domain}/{self._label}")

    def _launchctl(self, *args: str) -> str:
        return _run(["launchctl", *args], "Run this while you are logged in at the Mac itself.")


def manager_for(settings: Settings, command: Sequence[str] = COMMAND, part: str = "") -> Manager:
    return (Launchd if sys.platform == "darwin" else Systemd)(settings, command, part)


def _quoted(text: str) -> str:
    if not text.isprintable():
        raise invalid(f"systemd cannot be given {text!r}.", "Remove its control characters.")
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"'


def _run(command: list[str], remedy: str) -> str:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except FileNotFoundError:
        raise Refusal(f"{command[0]} is not installed.", remedy) from None
    if done.returncode:
        raise Refusal(f"{' '.join(command[:3])} failed: {done.stderr.strip()}.", remedy)
    return done.stdout
