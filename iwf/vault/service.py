"""Reading secrets with Bitwarden's `bw`. The session and the values stay in memory."""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

import msgspec

from ..api import vault as api
from ..api.task import State
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from ..host.environment import user_environment
from ..lifecycle.transitions import Trigger
from .reference import field_of, is_reference, parse

_TIMEOUT_SECONDS = 60
_KEYRING = (
    ["security", "find-generic-password", "-s", "bitwarden", "-a", "master", "-w"]
    if sys.platform == "darwin"
    else ["secret-tool", "lookup", "bitwarden", "master"]
)


class Locked(Refusal):
    def __init__(self) -> None:
        super().__init__(
            "The Bitwarden vault is locked.",
            "Unlock it on the task's page, or with: iwf vault unlock",
        )


class Vault(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._session = os.environ.get("BW_SESSION", "")
        # Each unlocking ends the session before it.
        self._turn = asyncio.Lock()

    async def values(self, env: Mapping[str, str]) -> dict[str, str]:
        """`env` with each reference replaced by its secret."""
        wanted = {name: parse(value) for name, value in env.items() if is_reference(value)}
        if not wanted:
            return dict(env)
        async with self._turn:
            await self._open()
            items = {item: await self._item(item) for item in {item for item, _ in wanted.values()}}
        return {**env, **{name: field_of(items[i], field) for name, (i, field) in wanted.items()}}

    @handles(api.UnlockVault)
    async def unlock(self, request: api.UnlockVault) -> None:
        async with self._turn:
            if not await self._is_open() and (complaint := await self._unlock(request.password)):
                raise invalid(f"Bitwarden did not unlock: {complaint}", "Try again.")
        with self.ledger.change() as change:
            for task_id in self.ledger.plan.by_state[State.INTERRUPTED]:
                if change[task_id].cause == "vault":
                    change.report(task_id, Trigger.RESUME)

    @handles(api.LockVault)
    async def lock(self, _: api.LockVault) -> None:
        self._session = ""

    async def _open(self) -> None:
        if await self._is_open():
            return
        if shutil.which(_KEYRING[0]):
            saved = await _run(_KEYRING, {})
            password = saved.stdout.removesuffix("\n") if saved.returncode == 0 else ""
            if password and not await self._unlock(password):
                return
        raise Locked

    async def _is_open(self) -> bool:
        status = (await self._json("status")).get("status")
        if status == "unauthenticated":
            raise Refusal("Bitwarden is not logged in.", "Run bw login, then resume the task.")
        return bool(status == "unlocked")

    async def _unlock(self, password: str) -> str | None:
        """Returns the complaint, if there is one."""
        given = password.replace("\0", "")
        done = await self._bw("unlock", "--raw", "--passwordenv", "BW_PASSWORD", BW_PASSWORD=given)
        if done.returncode or not done.stdout.strip():
            return _last_line(done)
        self._session = done.stdout.strip()
        return None

    async def _item(self, name: str) -> dict[str, Any]:
        # bw takes a name for a search, which could find another item's secret.
        done = await self._bw("list", "items", f"--search={name}")
        found = _decoded(done, list[dict[str, Any]])
        exact = [item for item in found if name in (item.get("name"), item.get("id"))]
        if len(exact) != 1:
            raise Refusal(
                f"Bitwarden has {'several items' if exact else 'no item'} called {name!r}.",
                "Give the item's exact name or its id, or run bw sync; then resume the task.",
            )
        item: dict[str, Any] = exact[0]
        return item

    async def _json(self, *args: str) -> Any:
        return _decoded(await self._bw(*args), dict[str, Any])

    async def _bw(self, *args: str, **env: str) -> "subprocess.CompletedProcess[str]":
        if not (program := shutil.which(self.engine.settings.get("BW_BIN") or "bw")):
            raise Refusal(
                "The agent takes a variable from Bitwarden, but bw was not found.",
                "Install it with npm install -g @bitwarden/cli, or set IWF_BW_BIN to its path.",
            )
        session = {"BW_SESSION": self._session} if self._session else {}
        return await _run([program, *args, "--nointeraction"], session | env)


async def _run(argv: list[str], env: Mapping[str, str]) -> "subprocess.CompletedProcess[str]":
    def run() -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            argv,
            env=user_environment() | dict(env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
            start_new_session=True,
        )

    try:
        return await asyncio.to_thread(run)
    except subprocess.TimeoutExpired:
        cause = f"{argv[0]} did not answer within {_TIMEOUT_SECONDS} seconds."
        raise Refusal(cause, "See that it works in a terminal, then resume the task.") from None


def _decoded(done: "subprocess.CompletedProcess[str]", kind: Any) -> Any:
    try:
        return msgspec.json.decode(done.stdout, type=kind)
    except msgspec.DecodeError:
        # Never its standard output, which may hold secrets.
        cause = f"bw {done.args[1]} failed: {_last_line(done)}"
        raise Refusal(cause, "Mend that, then resume the task.") from None


def _last_line(done: "subprocess.CompletedProcess[str]") -> str:
    return done.stderr.strip().rpartition("\n")[2][:300] or f"exit code {done.returncode}."
