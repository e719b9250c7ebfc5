"""Every declared operation as a route below /api."""

import asyncio
import logging
import re
from functools import cache
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

import msgspec

from ..api import declarations
from ..api.operation import Declaration
from ..client.fields import fields_of
from ..engine.engine import calling_agent
from ..errors import Refusal, invalid, missing
from .handlers import Handler
from .openapi import describe_api
from .site import Site

log = logging.getLogger(__name__)


@cache
def _routes() -> list[tuple[re.Pattern[str], Declaration]]:
    # Fixed paths first, so that /runs/check is not taken for the run called check.
    ordered = sorted(declarations().values(), key=lambda declaration: "{" in declaration.path)
    return [(re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", d.path)), d) for d in ordered]


class RestHandler(Handler):
    _reading: "asyncio.Task[Any] | None" = None

    def initialize(self, site: Site, agent: str | None) -> None:
        self._site = site
        self._agent = agent

    async def get(self) -> None:
        path = self.request.path.removeprefix("/api")
        try:
            if path == "/openapi.json":
                return self.send_json(describe_api())
            declaration, fields = self._find(path)
            in_query = declaration.method in ("GET", "DELETE")
            given = self._query(declaration) if in_query else self._body()
            request = declaration.parse(given | fields, strict=not in_query)
            calling_agent.set(self._agent)
            if declaration.method == "GET":
                self._reading = asyncio.current_task()
            self.send_json(await self._site.call(request))
        except Refusal as refusal:
            self.refuse(refusal)
        except asyncio.CancelledError:
            pass
        except Exception as fault:
            log.exception("%s %s failed", self.request.method, path)
            cause, remedy = f"iwf failed: {fault!r}.", "The server's log has the details."
            self.refuse(Refusal(cause, remedy, HTTPStatus.INTERNAL_SERVER_ERROR))
        finally:
            self._reading = None
            calling_agent.set(None)

    post = put = patch = delete = get

    def on_connection_close(self) -> None:
        """A wait ends with its caller. A change is carried through."""
        if self._reading:
            self._reading.cancel()

    def _find(self, path: str) -> tuple[Declaration, dict[str, str]]:
        matches = [(match, d) for pattern, d in _routes() if (match := pattern.fullmatch(path))]
        for match, declaration in matches:
            if declaration.method == self.request.method:
                return declaration, {k: unquote(v) for k, v in match.groupdict().items()}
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
