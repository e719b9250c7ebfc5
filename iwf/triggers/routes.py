"""A workflow's webhook. Its token is its only credential, and opens nothing else."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from ..errors import invalid
from ..web.handlers import Handler
from ..web.routes import route
from .service import Triggers


class Call(Struct):
    inputs: dict[str, Raw] | None = None
    name: str | None = None


def _as_text(value: Raw) -> str:
    """A number stays as it was written, so that 1.10 is not 1.1."""
    written = bytes(value).decode()
    return "" if written == "null" else msgspec.json.decode(value) if written[0] == '"' else written


@route("/api/hooks/{workflow}/{token}", audience="anyone", max_bytes=1_000_000)
class Webhook(Handler):
    async def post(self, workflow: str, token: str) -> None:
        triggers = self.engine.service(Triggers)
        entry = triggers.hooked(workflow, token)
        try:
            call = msgspec.json.decode(self.request.body or b"{}", type=Call)
            inputs = {key: _as_text(value) for key, value in (call.inputs or {}).items()}
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            remedy = 'Send JSON such as {"inputs": {"bug": "…"}, "name": "…"}.'
            raise invalid(f"The body is not understood: {error}.", remedy) from None
        run = await triggers.fire(entry, inputs, call.name)
        reply: dict[str, Any] = {"id": run.id, "name": run.name, "state": run.state}
        self.send_json(reply)
