"""Every declared operation as a route below /api."""

import asyncio
from functools import cache
from http import HTTPStatus
from typing import Any

import msgspec

from ..api import declarations
from ..api.mcp import ExchangeMcp
from ..api.operation import Declaration
from ..client.fields import fields_of
from ..errors import Refusal, invalid, missing
from .handlers import Handler, signed_out
from .openapi import describe_api
from .routes import match_path


@cache
def _declared() -> list[Declaration]:
    # Fixed paths first, so that /runs/check is not taken for the run called check.
    return sorted(declarations().values(), key=lambda declaration: "{" in declaration.path)


class RestHandler(Handler):
    _reading: "asyncio.Task[Any] | None" = None

    async def get(self, **_: str) -> None:
        path = self.request.path.removeprefix("/api")
        if path == "/openapi.json":
            return self.send_json(describe_api())
        try:
            declaration, fields = self._find(path)
            in_query = declaration.method in ("GET", "DELETE")
            given = self._query(declaration) if in_query else self._body()
            request = declaration.parse(given | fields, strict=not in_query)
            if declaration.method == "GET" or isinstance(request, ExchangeMcp):
                self._reading = asyncio.current_task()
            result = await self.call(request)
            if self._reading and not self.site.honours(self.caller):
                raise signed_out("You were signed out while you waited.")
            self.send_json(result)
        except Refusal as refusal:
            self.refuse(refusal)
        except asyncio.CancelledError:
            pass
        finally:
            self._reading = None

    post = put = patch = delete = get

    def on_connection_close(self) -> None:
        """A wait ends with its caller. A change is carried through."""
        if self._reading:
            self._reading.cancel()

    def _find(self, path: str) -> tuple[Declaration, dict[str, str]]:
        matches = [
            (parts, d) for d in _declared() if (parts := match_path(d.path, path)) is not None
        ]
        for parts, declaration in matches:
            if declaration.method == self.request.method:
                return declaration, parts
        if matches:
            allowed = ", ".join(declaration.method for _, declaration in matches)
            self.set_header("Allow", allowed)
            cause = f"/api{path} does not take {self.request.method}."
            raise Refusal(cause, f"Use {allowed}.", HTTPStatus.METHOD_NOT_ALLOWED)
        raise missing(f"There is no route /api{path}.", "See /api/openapi.json.")

    def _query(self, declaration: Declaration) -> dict[str, Any]:
        lists = {field.name for field in fields_of(declaration) if field.many}
        given = {
            name: [value.decode(errors="replace") for value in values]
            for name, values in self.request.query_arguments.items()
        }
        return {name: values if name in lists else values[-1] for name, values in given.items()}

    def _body(self) -> dict[str, Any]:
        try:
            return msgspec.json.decode(self.request.body or b"{}", type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise invalid(
                f"The body is not a JSON object: {error}.", "Send one, in UTF-8."
            ) from None
