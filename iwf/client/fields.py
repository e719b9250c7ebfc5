"""What callers need to know of an operation's fields."""

import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import NODEFAULT, inspect

from ..api.operation import Declaration
from ..errors import invalid


class Field(NamedTuple):
    name: str
    required: bool
    default: Any
    help: str
    reads: str | None
    many: bool
    type: inspect.Type
    """Of one value, without None."""


@cache
def fields_of(declaration: Declaration) -> list[Field]:
    info = inspect.type_info(declaration.request)
    assert isinstance(info, inspect.StructType)
    return [_describe(field) for field in info.fields]


def _describe(field: inspect.Field) -> Field:
    kind, many, description, reads = field.type, False, "", None
    while True:
        if isinstance(kind, inspect.Metadata):
            description = description or (kind.extra_json_schema or {}).get("description", "")
            reads = reads or (kind.extra or {}).get("reads")
            kind = kind.type
        elif isinstance(kind, inspect.UnionType):
            kind = kind.types[0]
        elif isinstance(kind, inspect.ListType):
            kind, many = kind.item_type, True
        else:
            break
    default = field.default if field.default_factory is NODEFAULT else field.default_factory()
    return Field(field.name, field.required, default, description, reads, many, kind)


def completed(declaration: Declaration, values: dict[str, Any], here: str = "") -> dict[str, Any]:
    """The values with paths made whole, from `here` or else from the current folder."""
    values = dict(values)
    for field in fields_of(declaration):
        value = values.get(field.name)
        # A task that follows others is in their workspace, wherever it is added from.
        if field.reads == "here" and value is None and not values.get("after"):
            values[field.name] = _whole(".", here)
        elif field.reads == "file" and isinstance(value, list | tuple):
            values[field.name] = [v if v.startswith("upload:") else _whole(v, here) for v in value]
        elif field.reads == "path" and isinstance(value, list):
            values[field.name] = [_whole(path, here) for path in value]
        elif field.reads in ("path", "workspace", "here") and isinstance(value, str):
            is_path = field.reads == "path" or _names_a_folder(value, here)
            values[field.name] = _whole(value, here) if is_path else value
    return values


def _names_a_folder(workspace: str, here: str) -> bool:
    """A bare word is a workspace's name, unless it is a repository in `here`."""
    beside = bool(workspace) and os.path.exists(Path(here, workspace, ".git"))  # noqa: PTH110 - never raises
    return beside or "/" in workspace or workspace in (".", "..", "~")


def _whole(path: str, here: str) -> str:
    try:
        return str(Path(here, Path(path).expanduser()).resolve())
    except (OSError, RuntimeError, ValueError) as error:
        raise invalid(f"{path!r} is not a usable path: {error}.", "Give a full path.") from None
