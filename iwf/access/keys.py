"""The data folder's token, and the credentials that are derived from it."""

import hashlib
import hmac
import os
import secrets
from pathlib import Path

from ..writing import write_whole

AGENT_TOKEN = "IWF_AGENT_TOKEN"


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def _sign(key: str, purpose: str) -> str:
    return hmac.new(key.encode(), purpose.encode(), "sha256").hexdigest()


def _random_key() -> str:
    return secrets.token_hex(24)


def _kept(path: Path) -> str:
    if not (key := path.exists() and path.read_text("utf-8-sig", "replace").strip()):
        write_whole(path, (key := _random_key()).encode(), private=True)
    return key


def folder_mark(home: Path) -> str:
    return hashlib.sha256(os.fsencode(home)).hexdigest()[:8]


class Keys:
    """Devices hang off the token, and end with it. Agents hang off a secret that outlasts it."""

    def __init__(self, home: Path) -> None:
        self._token_file = home / "token"
        self._secret = _kept(home / "secret")
        self.token = _kept(self._token_file)
        self.agent_prefix = f"agent.{folder_mark(home)}."
        # Two servers on one host share the browser's cookies.
        self.cookie_name = f"iwf-{self.derive('cookie name')[:8]}"
        self.return_cookie_name = f"{self.cookie_name}-return"

    def derive(self, purpose: str) -> str:
        """A secret for one purpose that stays the same for this data folder."""
        return _sign(self._secret, purpose)

    def replace_token(self) -> None:
        write_whole(self._token_file, (token := _random_key()).encode(), private=True)
        self.token = token

    @property
    def token_mark(self) -> str:
        """Tells one token from another, and gives neither away."""
        return _sign(self.token, "mark")[:16]

    def cookie(self, device_id: str) -> str:
        return f"{device_id}.{_sign(self.token, f'device {device_id}')}"

    def device_key(self, device_id: str, place: str) -> str:
        """The half of a device's credential that no cookie holds."""
        return _sign(self.token, f"key of {device_id} at {place}")

    def device_of(self, cookie: str) -> str | None:
        """The device that a cookie was made for, if it is genuine. It may have been revoked."""
        device_id = cookie.partition(".")[0]
        return device_id if device_id.isalnum() and same(cookie, self.cookie(device_id)) else None

    def agent_token(self, task_id: str) -> str:
        """The restricted credential of a task's agent. It starts with `agent_prefix`."""
        return f"{self.agent_prefix}{task_id}.{self.derive(f'agent {task_id}')}"

    def task_of(self, token: str) -> str | None:
        """The task that an agent's credential belongs to, if it is genuine."""
        task_id = token.removeprefix(self.agent_prefix).partition(".")[0]
        return task_id if task_id.isalnum() and same(token, self.agent_token(task_id)) else None


def agent_token_for(home: Path) -> str | None:
    """This process's credential, if it runs inside an agent of that data folder."""
    token = os.environ.get(AGENT_TOKEN, "")
    # An agent may also run an iwf of its own, in another data folder.
    return token if token.startswith(f"agent.{folder_mark(home)}.") else None
