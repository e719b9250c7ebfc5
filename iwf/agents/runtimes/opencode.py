"""OpenCode, over the Agent Client Protocol."""

import secrets
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import msgspec

from ..codec import Invocation, Outcome, Runtime, Start, can, home_path
from .acp import AcpCodec
from .dialogue import Json
from .json_rpc import message
from .pi import PROVIDER_KEYS

# The last pattern stands for MCP tools, which are named after their server.
_ASKED = ("edit", "bash", "webfetch", "websearch", "*_*")
_FOLDERS = {"CONFIG": ".config", "DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache"}


def _invocation(start: Start) -> Invocation:
    # It also listens on a port, where without a password anyone on this machine could drive it.
    env = {"OPENCODE_SERVER_PASSWORD": secrets.token_hex(16), "OPENCODE_ENABLE_QUESTION_TOOL": "0"}
    if not start.never_asks:
        rules: Json = dict.fromkeys(_ASKED, "ask")
        rules |= {f"{server.name}_*": "allow" for server in start.mcp_servers}
        rules["external_directory"] = {f"{folder}/*": "allow" for folder in start.readable}
        env["OPENCODE_PERMISSION"] = msgspec.json.encode(rules).decode()
    return Invocation([start.program, "acp", *start.arguments], env)


class OpenCodeCodec(AcpCodec):
    login: ClassVar[str] = "Run opencode auth login in a terminal."
    reads_agents_md: ClassVar[bool] = True

    def _tokens(self, result: Json) -> Iterator[Outcome]:
        """It counts only a turn's last model call, which would pass for the total."""
        yield from ()

    def _requested(self, request_id: Any, method: str, params: Json) -> Iterable[Outcome]:
        if method == "fs/write_text_file":
            # It writes the file itself, and prints a stack trace if this is refused.
            return (message(id=request_id, result={}),)
        return super()._requested(request_id, method, params)


OPENCODE = Runtime(
    "opencode",
    "OpenCode",
    OpenCodeCodec,
    _invocation,
    program="opencode",
    install="Install it with: npm install -g opencode-ai.",
    can=can("messages images permissions resume model effort cost context mcp"),
    login=OpenCodeCodec.login,
    own_paths=lambda env: [
        home_path(env, folder, f"XDG_{kind}_HOME") / "opencode" for kind, folder in _FOLDERS.items()
    ],
    provider_keys=PROVIDER_KEYS,
)
