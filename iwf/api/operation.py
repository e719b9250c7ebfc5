"""How an operation is declared: a typed request, its result, and its public names."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, Protocol, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from ..errors import invalid

MAX_TEXT_BYTES = 16_000_000
MAX_REQUEST_BYTES = 64_000_000

Result = TypeVar("Result")
RequestType = TypeVar("RequestType", bound="type[Operation[Any]]")


class Operation(Struct, Generic[Result], forbid_unknown_fields=True):
    """A request. On the command line, required fields are arguments and the rest are options."""


class Gateway(Protocol):
    """Whatever carries out operations: the engine itself, or a connection to it."""

    async def call(self, request: Operation[Result]) -> Result: ...


class Declaration(Struct, frozen=True):
    name: str
    method: str
    path: str
    request: type[Operation[Any]]
    result: Any
    confirm: str | None
    progress: str | None
    for_agents: bool
    command: bool

    @property
    def summary(self) -> str:
        return " ".join((self.request.__doc__ or "").split())

    def parse(self, fields: Mapping[str, Any], strict: bool = True) -> Operation[Any]:
        """Check untrusted fields. Without `strict`, numbers and booleans may come as text."""
        try:
            request: Operation[Any] = msgspec.convert(fields, self.request, strict=strict)
        except (msgspec.ValidationError, UnicodeError) as error:
            known = ", ".join(self.request.__struct_fields__) or "no fields"
            raise invalid(f"{error}.".replace("$.", ""), f"{self.name} takes: {known}.") from None
        return request


DECLARED: dict[type, Declaration] = {}


def operation(
    name: str,
    route: str,
    *,
    confirm: str | None = None,
    progress: str | None = None,
    for_agents: bool = False,
    command: bool = True,
) -> Callable[[RequestType], RequestType]:
    """Declare an operation.

    `name` is `group.verb`, and `route` a method and a path below /api. A GET changes nothing.
    `confirm` is asked of a person first, and `progress` is shown to one who waits.
    `for_agents` opens it to an agent's credential; an `id` must then be the agent's own task.
    Without `command`, it has no command line.
    """

    def declare(request: RequestType) -> RequestType:
        bases = request.__orig_bases__  # type: ignore[attr-defined]
        result = next(get_args(base)[0] for base in bases if get_origin(base) is Operation)
        method, path = route.split()
        DECLARED[request] = Declaration(
            name, method, path, request, result, confirm, progress, for_agents, command
        )
        return request

    return declare


def about(description: str, *, reads: str | None = None, **constraints: Any) -> Meta:
    """Describe a field. `reads` tells clients to complete the value on the caller's side:

    `stdin`: a `-` stands for standard input. `path`: relative to the current folder.
    `workspace`: a name or such a path. `here`: the same, and the current folder if left out.
    """
    return Meta(description=description, extra={"reads": reads}, **constraints)
