"""The Python client: `iwf.connect().task.add("Fix the login", start=True)`."""

import inspect
import os
from collections.abc import Callable, Iterator
from keyword import iskeyword
from pathlib import Path
from typing import Any

import msgspec

from ..api import declarations
from ..api.conversation import ReadLog
from ..api.events import Event
from ..api.operation import Declaration, Operation, Result
from ..settings import Settings
from .fields import completed, fields_of
from .transport import Transport


class Client:
    """Each operation `group.verb` is the method `client.group.verb`. Refusals are raised."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._transport = Transport(settings)

    def call(self, request: Operation[Result]) -> Result:
        return self._transport.call(request)

    def invoke(self, declaration: Declaration, values: dict[str, Any]) -> Any:
        """Call an operation with plain values. Paths are taken from the current folder."""
        plain = msgspec.to_builtins(values, enc_hook=os.fspath)
        return self.call(declaration.parse(completed(declaration, plain)))

    def events(self, task_id: str, follow: bool = False) -> Iterator[Event]:
        """A task's whole transcript. With `follow`, also what comes until the task rests."""
        start, wait = 0, 0.0
        while True:
            log = self.call(ReadLog(task_id, start, limit=5000, wait=wait))
            yield from log.events
            start = log.start + len(log.events)
            if start >= log.total and not (follow and log.active):
                return
            wait = 1.0 if follow else 0.0

    def __getattr__(self, group: str) -> Any:
        methods = {
            name.partition(".")[2].replace("-", "_"): staticmethod(self._method(declaration))
            for name, declaration in declarations().items()
            if name.startswith(f"{group}.")
        }
        methods |= {f"{name}_": method for name, method in methods.items() if iskeyword(name)}
        if not methods:
            raise AttributeError(f"iwf has no operations on {group!r}")
        setattr(self, group, type(group, (), methods)())
        return getattr(self, group)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *{name.partition(".")[0] for name in declarations()}]

    def _method(self, declaration: Declaration) -> Callable[..., Any]:
        kinds = inspect.Parameter
        signature = inspect.Signature([
            kinds(field.name, kinds.POSITIONAL_OR_KEYWORD)
            if field.required
            else kinds(field.name, kinds.KEYWORD_ONLY, default=field.default)
            for field in fields_of(declaration)
        ])  # fmt: skip

        def method(*args: Any, **kwargs: Any) -> Any:
            return self.invoke(declaration, signature.bind(*args, **kwargs).arguments)

        method.__doc__ = declaration.summary
        method.__signature__ = signature  # type: ignore[attr-defined]
        return method


def connect(home: Path | str | None = None) -> Client:
    """A client of the server of `home`, by default `IWF_HOME`. Starts one if none runs."""
    client = Client(Settings(home))
    client._transport.server()
    return client
