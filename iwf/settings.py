"""Settings from the environment and from `.env` in the data folder, and that folder's layout."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from .errors import invalid

DEFAULT_PORT = 9000


class Settings:
    def __init__(self, home: Path | str | None = None, **overrides: str) -> None:
        self.home = Path(home or os.environ.get("IWF_HOME") or "~/.iwf").expanduser().resolve()
        self._overrides = overrides

    @cached_property
    def _values(self) -> Mapping[str, str | None]:
        from dotenv import dotenv_values

        try:
            saved = dotenv_values(self.home / ".env", encoding="utf-8-sig")
        except UnicodeError:
            raise invalid(f"{self.home / '.env'} is not UTF-8.", "Save it as UTF-8.") from None
        return {**saved, **{k: v for k, v in os.environ.items() if v}, **self._overrides}

    def get(self, name: str) -> str | None:
        """The value of `IWF_<name>`, or None if it is unset or empty."""
        return self._values.get(f"IWF_{name}") or None

    def folder(self, name: str, default: str) -> Path:
        """The folder that `IWF_<name>` names. A relative one is inside the data folder."""
        return (self.home / Path(self.get(name) or default).expanduser()).resolve()

    def seconds(self, name: str, default: float) -> float:
        return self._time(name, default, "seconds")

    def days(self, name: str, default: float) -> float:
        if self.get(name) == "forever":
            return float("inf")
        return self._time(name, default, "days, or to forever")

    def _time(self, name: str, default: float, unit: str) -> float:
        text = self.get(name) or str(default)
        if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or not float(text):
            raise invalid(f"{text!r} is not a time.", f"Set IWF_{name} to a number of {unit}.")
        return float(text)

    @property
    def host(self) -> str:
        return self.get("HOST") or "127.0.0.1"

    @property
    def port(self) -> int | None:
        """None means the default port, or the next free one."""
        text = self.get("PORT")
        if text is None:
            return None
        if not text.isdecimal() or int(text) > 65535:
            raise invalid(f"{text!r} is not a port.", "Set IWF_PORT to a number from 0 to 65535.")
        return int(text)

    @property
    def database(self) -> Path:
        url = self.get("DATABASE_URL") or "sqlite:///iwf.db"
        path = url.removeprefix("sqlite:///")
        if path in (url, "", ":memory:"):
            raise invalid(
                "IWF_DATABASE_URL does not name a SQLite file.",
                "Write it as sqlite:////full/path/iwf.db, or unset it.",
            )
        return self.home / Path(path).expanduser()

    @property
    def worktrees(self) -> Path:
        return self.folder("WORKTREES_DIR", "worktrees")

    def make_home(self) -> None:
        """Create the data folder, closed to other users."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.home.chmod(0o700)
