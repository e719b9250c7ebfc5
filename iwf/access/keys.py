"""The data folder's token, and the credentials that are derived from it."""

import hmac
import os
import secrets
import time
from pathlib import Path

AGENT_TOKEN = "IWF_AGENT_TOKEN"
CODE_SECONDS = 120


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def write_private(path: Path, content: bytes) -> None:
    """Replace a file at once, never readable by other users on the way."""
    staged = path.with_name(f"{path.name}.new")
    staged.touch(mode=0o600)
    staged.write_bytes(content)
    staged.replace(path)


class Keys:
    def __init__(self, home: Path) -> None:
        path = home / "token"
        if not path.exists() or not path.read_text().strip():
            write_private(path, secrets.token_hex(24).encode())
        self.token = path.read_text().strip()
        self.cookie_name = f"iwf-{self._derive('cookie name')[:8]}"
        self.cookie = self._derive("cookie")
        self._codes: dict[str, float] = {}

    def agent_token(self, task_id: str) -> str:
        """The restricted credential of a task's agent. It starts with `agent_prefix`."""
        return f"{self.agent_prefix}{task_id}.{self._derive(f'agent {task_id}')}"

    @property
    def agent_prefix(self) -> str:
        return f"agent.{self._derive('folder')[:8]}."

    def task_of(self, token: str) -> str | None:
        """The task that an agent's credential belongs to, if it is genuine."""
        task_id = token.removeprefix(self.agent_prefix).partition(".")[0]
        return task_id if task_id.isalnum() and same(token, self.agent_token(task_id)) else None

    def new_code(self) -> str:
        """A sign-in code that works once, for places that others can see, such as `ps`."""
        code = secrets.token_hex(16)
        self._codes[code] = time.monotonic() + CODE_SECONDS
        return code

    def redeem(self, code: str) -> bool:
        return self._codes.pop(code, 0) > time.monotonic()

    def _derive(self, purpose: str) -> str:
        return hmac.new(self.token.encode(), purpose.encode(), "sha256").hexdigest()


def agent_token_for(home: Path) -> str | None:
    """This process's credential, if it runs inside an agent of that data folder."""
    token = os.environ.get(AGENT_TOKEN)
    # An agent may also run an iwf of its own, in another data folder.
    ours = token and (home / "token").exists() and token.startswith(Keys(home).agent_prefix)
    return token if ours else None
