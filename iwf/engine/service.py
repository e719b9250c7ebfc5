"""A service carries out one concept's operations and effects.

Each is in `iwf/<concept>/service.py`, where the engine finds it.
"""

import logging
from collections.abc import Awaitable, Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ..api.operation import Operation
from ..errors import Refusal
from ..lifecycle.transitions import Effect

if TYPE_CHECKING:
    from .engine import Engine

Method = TypeVar("Method", bound=Callable[..., Awaitable[Any]])
log = logging.getLogger(__name__)


class Service:
    def __init__(self, engine: "Engine") -> None:
        self.engine = engine
        self.ledger = engine.ledger

    def open(self) -> None:
        """Take up where the last server left off. All services exist by now."""

    def close(self) -> None:
        """Let go of files and timers. Nothing may depend on this being called."""


def handles(what: type[Operation[Any]] | Effect) -> Callable[[Method], Method]:
    """Bind a method to an operation, whose request it gets, or to an effect, whose task it gets."""

    def bind(method: Method) -> Method:
        method.handles = what  # type: ignore[attr-defined]
        return method

    return bind


async def notify(listeners: Iterable[Callable[..., Awaitable[None]]], *news: object) -> None:
    """Listeners run among the task's effects, so they must not wait for it to be settled."""
    for listener in listeners:
        try:
            await listener(*news)
        except Refusal as refusal:  # such as a full disk
            log.warning("%s", refusal)
        except Exception:
            log.exception("%s failed", listener)


def service_types() -> list[type[Service]]:
    for path in sorted(Path(__file__).parents[1].glob("*/service.py")):
        import_module(f"iwf.{path.parent.name}.service")
    return Service.__subclasses__()
