"""Reading a workflow file, and finding all of its faults at once."""

import math
import re
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from msgspec import inspect

from ..api.workflow import Fault
from ..errors import invalid
from ..markup.tree import Node, Unreadable, normalised, parse
from .checks import check_meaning
from .definition import Workflow
from .faults import Faults, Path, fault_of, quoted

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_FOUND = {"list": "a list", "mapping": "a mapping"}
_UNUSABLE = object()
_FAULTS_IN_A_REFUSAL = 50


class Reading(NamedTuple):
    workflow: Workflow | None
    """As much as could be read, even with errors."""
    faults: list[Fault]

    @property
    def valid(self) -> bool:
        return all(fault.severity == "warning" for fault in self.faults)


def read(text: str) -> Reading:
    try:
        root = parse(normalised(text))
    except Unreadable as unreadable:
        return Reading(None, [fault_of(unreadable)])
    faults = Faults()
    workflow = _convert(root, _workflow_type(), (), faults)
    if workflow is _UNUSABLE:
        return Reading(None, faults.in_order())
    check_meaning(workflow, faults)
    return Reading(workflow, faults.in_order())


def read_valid(text: str) -> tuple[Workflow, list[Fault]]:
    """The workflow and its warnings, or a refusal that lists its errors."""
    workflow, faults = read(text)
    if errors := [str(fault) for fault in faults if fault.severity == "error"]:
        listed = "\n".join(errors[:_FAULTS_IN_A_REFUSAL])
        raise invalid(f"The workflow has errors:\n{listed}", "Mend them, then try again.")
    assert workflow
    return workflow, faults


@cache
def _workflow_type() -> inspect.Type:
    return inspect.type_info(Workflow)


def _bare(kind: inspect.Type, node: Node | None = None) -> inspect.Type:
    """Without descriptions, and of a union, the member that suits the node."""
    if isinstance(kind, inspect.Metadata):
        return _bare(kind.type, node)
    if isinstance(kind, inspect.UnionType):
        members = [_bare(member) for member in kind.types]
        is_list = node is not None and node.kind == "list"
        return next((m for m in members if isinstance(m, inspect.ListType) == is_list), members[0])
    return kind


def _label(path: Path) -> str:
    if not path:
        return "A workflow"
    return f"An entry of {path[-2]}" if isinstance(path[-1], int) else str(path[-1])


def _reject(node: Node, path: Path, wanted: str, suggestion: str, faults: Faults) -> object:
    found = _FOUND.get(node.kind) or (quoted(node.text) if node.text else "empty")
    faults.error(path, f"{_label(path)} must be {wanted}, not {found}.", suggestion, node)
    faults.flawed.add(path)
    return _UNUSABLE


def _convert(node: Node, kind: inspect.Type, path: Path, faults: Faults) -> Any:
    faults.nodes[path] = node
    kind = _bare(kind, node)
    if isinstance(kind, inspect.StructType):
        return _struct(node, kind, path, faults)
    if isinstance(kind, inspect.ListType):
        return _list(node, kind, path, faults)
    if isinstance(kind, inspect.DictType):
        if node.kind != "mapping":
            return _reject(node, path, "a mapping", "Write each entry as NAME: value.", faults)
        values = {
            key.text: ""
            if value.null
            else _convert(value, kind.value_type, (*path, key.text), faults)
            for key, value in _unique_pairs(node, path, faults)
        }
        return {name: value for name, value in values.items() if value is not _UNUSABLE}
    if isinstance(kind, inspect.IntType | inspect.FloatType):
        return _number(node, kind, path, faults)
    if isinstance(kind, inspect.BoolType):
        if node.text.lower() in _TRUTHS:
            return _TRUTHS[node.text.lower()]
        return _reject(node, path, "true or false", "Write one of the two.", faults)
    if isinstance(kind, inspect.LiteralType):
        if node.text in kind.values:
            return node.text
        choices = [str(value) for value in kind.values]
        return _reject(node, path, " or ".join(choices), faults.guess(node.text, choices), faults)
    assert isinstance(kind, inspect.StrType)
    return _text(node, kind, path, faults)


def _text(node: Node, kind: inspect.StrType, path: Path, faults: Faults) -> Any:
    if node.kind != "text":
        hint = 'Put it in "quotes": YAML reads a leading { or [ as the start of a collection.'
        return _reject(node, path, "text", hint, faults)
    if kind.min_length and not node.text.strip():
        return _reject(node, path, "text", "Write something there.", faults)
    if kind.pattern and not re.fullmatch(kind.pattern, node.text):
        hint = "Use up to 64 letters, digits, _ and -, and start with a letter or _."
        _reject(node, path, "a plain name", hint, faults)
    return node.text


def _number(
    node: Node, kind: inspect.IntType | inspect.FloatType, path: Path, faults: Faults
) -> Any:
    whole = isinstance(kind, inspect.IntType)
    low, high = kind.ge or 0, kind.le or 1_000_000_000
    number = math.nan
    with suppress(ValueError):
        number = float(node.text)
    if low <= number <= high and (number.is_integer() or not whole):
        return int(number) if number.is_integer() else number
    wanted = f"a {'whole ' * whole}number from {low:,.0f} " + (
        f"to {high:,.0f}" if kind.le else "up"
    )
    return _reject(node, path, wanted, "Write it in digits, with no unit.", faults)


def _list(node: Node, kind: inspect.ListType, path: Path, faults: Faults) -> Any:
    item_kind = _bare(kind.item_type)
    if node.kind != "list":
        hint = f"Write it as [{node.text[:40]}]." if isinstance(item_kind, inspect.StrType) else ""
        return _reject(node, path, "a list", hint or "Start each entry with a dash.", faults)
    count, most = len(node.items), kind.max_length
    if count < (kind.min_length or 0) or (most and count > most):
        message = f"There are {count:,} {path[-1]}; the limit is 1 to {most:,}."
        faults.error(path, message, "Split the workflow." if count else "Add one.")
        faults.flawed.add(path)
        return _UNUSABLE
    items = [_convert(item, item_kind, (*path, n), faults) for n, item in enumerate(node.items)]
    # A stand-in keeps the numbers of the others, by which their faults find their lines.
    for number, item in enumerate(items):
        if item is _UNUSABLE:
            items[number] = _stand_in(item_kind, (*path, number), faults)
    return items


def _stand_in(kind: inspect.Type, path: Path, faults: Faults) -> Any:
    faults.flawed.add(path)
    if isinstance(kind, inspect.StructType):
        faults.flawed.update((*path, field.encode_name) for field in kind.fields)
        return kind.cls(**{field.name: "" for field in kind.fields if field.required})
    return [] if isinstance(kind, inspect.ListType) else ""


def _unique_pairs(node: Node, path: Path, faults: Faults) -> list[tuple[Node, Node]]:
    pairs: dict[str, tuple[Node, Node]] = {}
    for key, value in node.merged_pairs():
        if first := pairs.get(key.text):
            message = f"Duplicate key {quoted(key.text)}: it is also on line {first[0].line}."
            faults.error(path, message, "Remove one of the two.", key)
        else:
            pairs[key.text] = key, value
    return list(pairs.values())


def _struct(node: Node, kind: inspect.StructType, path: Path, faults: Faults) -> Any:
    fields = {field.encode_name: field for field in kind.fields}
    if node.kind != "mapping":
        hint = f"Give it fields such as {' and '.join(list(fields)[:2])}."
        return _reject(node, path, "a mapping", hint, faults)
    values: dict[str, Any] = {}
    for key, value in _unique_pairs(node, path, faults):
        if field := fields.get(key.text):
            if not value.null:
                values[field.name] = _convert(value, field.type, (*path, key.text), faults)
        elif key.text != "$schema":
            hint = faults.guess(key.text, fields, "Remove it.")
            faults.warn(path, f"Unknown field {quoted(key.text)} is ignored.", hint, key)
    for name, field in fields.items():
        if field.required and field.name not in values:
            what = kind.cls.__name__.lower()
            faults.error((*path, name), f"This {what} has no {name}.", f"Add the field {name}.")
        if field.required and values.get(field.name, _UNUSABLE) is _UNUSABLE:
            values[field.name] = _stand_in(_bare(field.type), (*path, name), faults)
    return kind.cls(**{name: value for name, value in values.items() if value is not _UNUSABLE})
