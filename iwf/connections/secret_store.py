"""Secrets at rest: in the system keyring, or where there is none in a file only the user reads."""

import asyncio
import hashlib
from pathlib import Path

import msgspec

from ..errors import Refusal
from ..writing import write_whole


class SecretStore:
    def __init__(self, home: Path) -> None:
        self._file = home / "secrets.json"
        self._service = f"iwf-{hashlib.sha256(bytes(home)).hexdigest()[:8]}"
        self._lock = asyncio.Lock()

    async def get(self, name: str) -> str:
        if secret := self._filed().get(name) or await self._keyring("get_password", name):
            return secret
        raise Refusal(
            f"The secret of {name} is not stored, or its keyring is locked.",
            "Unlock the keyring, or enter it again in Settings.",
        )

    async def set(self, name: str, secret: str | None) -> None:
        """None forgets it."""
        async with self._lock:
            filed = {key: value for key, value in self._filed().items() if key != name}
            if secret is None:
                await self._keyring("delete_password", name)
            else:
                await self._keyring("set_password", name, secret)
                if await self._keyring("get_password", name) != secret:
                    filed[name] = secret
            if filed or self._file.exists():
                write_whole(self._file, msgspec.json.encode(filed), private=True)

    def _filed(self) -> dict[str, str]:
        content = self._file.read_bytes() if self._file.exists() else b"{}"
        return msgspec.json.decode(content, type=dict[str, str])

    async def _keyring(self, method: str, *args: str) -> str | None:
        def call() -> str | None:
            import keyring

            try:
                found: str | None = getattr(keyring, method)(self._service, *args)
            except keyring.errors.KeyringError:
                return None
            return found

        return await asyncio.to_thread(call)
