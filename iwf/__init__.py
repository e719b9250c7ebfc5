"""Launch, steer and review many AI coding agents in parallel."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .client import Client as Client
    from .client import connect as connect
    from .errors import Refusal as Refusal

__version__ = "0.2.0"

# Resolved on first use, so that a command pays only for what it needs.
_EXPORTS = {
    "connect": ".client",
    "Client": ".client",
    "Refusal": ".errors",
    "Board": ".web.views",
    "Console": ".web.views",
    "Diff": ".web.views",
    "Inbox": ".web.views",
    "Overview": ".web.views",
}


def __getattr__(name: str) -> Any:
    from importlib import import_module

    if name not in _EXPORTS:
        raise AttributeError(f"module 'iwf' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name], __name__), name)
