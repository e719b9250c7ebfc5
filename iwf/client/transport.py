"""Operations over HTTP, to the server of a data folder."""

import os
import time
from functools import cached_property
from string import Formatter
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import msgspec

from ..access.keys import agent_token_for
from ..api.operation import DECLARED, MAX_REQUEST_BYTES, Operation, Result
from ..errors import Refusal, invalid, too_large, unavailable
from ..settings import Settings
from .server import SERVER_URL, Server, await_server, running_server, start_server

# Imported where it is used: a command that only prints its help never needs it.
if TYPE_CHECKING:
    import httpx

RESTART_SECONDS = 15


def _client_options() -> dict[str, Any]:
    import ssl

    if os.environ.get(SERVER_URL, "").endswith("/runners"):
        return {"timeout": None}  # inside an agent on a runner, which goes the runner's way
    # The server is on this machine: no proxy may see the token, and no certificates need loading.
    return {"trust_env": False, "verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), "timeout": None}


class Transport:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @cached_property
    def _http(self) -> "httpx.Client":
        import httpx

        return httpx.Client(**_client_options())

    def server(self) -> Server:
        return running_server(self.settings) or start_server(self.settings)

    def call(self, request: Operation[Result]) -> Result:
        import httpx

        server: Server | None = self.server()
        deadline = None
        while server:
            try:
                return self.parse(request, self._http.send(self.build(request, server)))
            except httpx.TransportError as error:
                # Reading can be repeated, so a wait lasts through a restart. A write cannot,
                # once it may have arrived.
                deadline = deadline or time.monotonic() + RESTART_SECONDS
                writes = DECLARED[type(request)].method != "GET"
                if writes and not isinstance(error, httpx.ConnectError):
                    break
                time.sleep(0.1)
                found = await_server(self.settings, deadline - time.monotonic())
                if found != server:
                    deadline = None
                server = found if not deadline or time.monotonic() < deadline else None
        raise cut_off()

    def build(self, request: Operation[Any], server: Server, token: str = "") -> "httpx.Request":
        import httpx

        declaration = DECLARED[type(request)]
        fields = {k: v for k, v in msgspec.to_builtins(request).items() if v is not None}
        names = [name for _, name, _, _ in Formatter().parse(declaration.path) if name]
        token = token or agent_token_for(self.settings.home) or server.token
        headers = {"Authorization": f"Bearer {token}"}
        try:
            parts = {
                name: quote(str(fields.pop(name)), safe="").replace(".", "%2E") for name in names
            }
            url = f"{server.url}/api{declaration.path.format(**parts)}"
            if declaration.method in ("GET", "DELETE"):
                return httpx.Request(declaration.method, url, params=fields, headers=headers)
            body = msgspec.json.encode(fields)
        except (UnicodeError, httpx.InvalidURL) as error:
            raise invalid(f"That text cannot be sent: {error}.", "Give it as UTF-8.") from None
        if len(body) > MAX_REQUEST_BYTES:
            raise too_large("The request", MAX_REQUEST_BYTES, "Send less at once.")
        headers["Content-Type"] = "application/json"
        return httpx.Request(declaration.method, url, content=body, headers=headers)

    def parse(self, request: Operation[Result], response: "httpx.Response") -> Result:
        try:
            if response.is_success:
                result: Result = msgspec.json.decode(
                    response.content, type=DECLARED[type(request)].result
                )
                return result
            error = msgspec.json.decode(response.content)["error"]
        except (msgspec.DecodeError, KeyError):
            raise unavailable(
                f"The server's reply ({response.status_code}) was not understood.",
                "It may be another version of iwf; restart it with: iwf stop",
            ) from None
        raise Refusal(error["cause"], error["remedy"], response.status_code)


class RemoteGateway:
    """The same for asynchronous callers, such as components outside the engine's process."""

    def __init__(self, settings: Settings) -> None:
        self._transport = Transport(settings)

    async def call(self, request: Operation[Result], token: str = "") -> Result:
        import httpx

        transport = self._transport
        server = running_server(transport.settings)
        if server is None:
            raise cut_off()
        try:
            # A client for each call, as callers may be on different event loops.
            async with httpx.AsyncClient(**_client_options()) as http:
                response = await http.send(transport.build(request, server, token))
        except httpx.TransportError:
            raise cut_off() from None
        return transport.parse(request, response)


def cut_off() -> Refusal:
    return unavailable(
        "The connection to the iwf server was lost.",
        "Start it again with: iwf. Agents and unfinished steps carry on.",
    )
