"""How a NATS server is reached: iwf's own, or a cluster that the settings name."""

import asyncio
import base64
import json
import re
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import ParseResult, unquote, urlsplit

import nkeys

from ..errors import invalid
from ..settings import Settings
from ..text import decoded

_PART = re.compile(r"^-+BEGIN [^\n]*(JWT|SEED)-+\s+(\S+)", re.MULTILINE)


class Cluster:
    """A user and password, or a token, stand in a URL. A `.creds` file holds a JWT and a key."""

    def __init__(self, settings: Settings, addresses: str) -> None:
        urls = list(map(urlsplit, addresses.replace(",", " ").split()))
        if not all(url.scheme in ("nats", "tls") and url.hostname for url in urls):
            raise invalid(
                "IWF_NATS_URL is not understood.", "Write it as nats://HOST or tls://HOST."
            )
        self.urls = [f"{url.scheme}://{url.netloc.rpartition('@')[2]}" for url in urls]
        named = next((url for url in urls if url.username), None)
        self._user = unquote(named.username or "") if named else None
        self._password = unquote(named.password or "") if named else None
        self._parts: dict[str, str] = {}
        if name := settings.get("NATS_CREDS"):
            self._parts = dict(_PART.findall(decoded(Path(name).expanduser().read_bytes(), name)))
            if len(self._parts) < 2:
                raise invalid(
                    f"{name} lacks a JWT or a seed.", "Set IWF_NATS_CREDS to a .creds file."
                )

    def options(self) -> dict[str, Any]:
        """For the client library."""
        if self._parts:
            return {"user_jwt_cb": self._parts["JWT"].encode, "signature_cb": self._sign}
        if self._password:
            return {"user": self._user, "password": self._password}
        return {"token": self._user}

    def _sign(self, nonce: str) -> bytes:
        key = nkeys.from_seed(bytearray(self._parts["SEED"].encode()))
        return base64.b64encode(key.sign(nonce.encode()))

    async def dial(
        self, url: ParseResult
    ) -> tuple[asyncio.StreamReader, asyncio.StreamWriter, dict[str, Any]]:
        """A connection that is signed in, for a runner to use, and the server's INFO."""
        reader, writer = await asyncio.open_connection(url.hostname, url.port)
        try:
            info = json.loads((await reader.readline()).removeprefix(b"INFO"))
            if info.get("tls_required") or url.scheme == "tls":
                await writer.start_tls(ssl.create_default_context(), server_hostname=url.hostname)
            hello: dict[str, Any] = {"verbose": False, "headers": True, "no_responders": True}
            if self._parts:
                hello |= {"jwt": self._parts["JWT"], "sig": self._sign(info["nonce"]).decode()}
            elif self._password:
                hello |= {"user": self._user, "pass": self._password}
            elif self._user:
                hello["auth_token"] = self._user
            writer.write(b"CONNECT %b\r\nPING\r\n" % json.dumps(hello).encode())
            if not (reply := await reader.readline()).startswith(b"PONG"):
                raise ConnectionRefusedError(reply.decode(errors="replace").strip())
        except BaseException:
            writer.close()
            raise
        return reader, writer, info
