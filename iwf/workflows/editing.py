"""Changing one value of a workflow's text. All other lines, and every comment, stay as typed."""

import re
from collections.abc import Iterator
from typing import Any

from ..errors import invalid
from ..markup.tree import Node, Unreadable, normalised, parse
from .faults import Path, fault_of
from .writing import as_json, as_yaml

_COMMENT = re.compile(r"(?:^|(?<=\s))#.*", re.MULTILINE)


def edit(text: str, path: Path, value: Any) -> str:
    """Set the value at `path`. None removes it, and the number after a list's last appends."""
    text = normalised(text)
    text += "" if text.endswith("\n") else "\n"
    try:
        root = parse(text)
    except Unreadable as unreadable:
        raise invalid(str(fault_of(unreadable)), "Mend that in the YAML view first.") from None
    try:
        changed = _edit(text, root, None, path, value)
        wanted = _with(root.data(), path, value if value is None else _read_back(value))
        # An anchor, say, would carry the change to other places too.
        if parse(changed).data() == wanted:
            return changed
    except (Unreadable, LookupError, TypeError, ValueError, AttributeError):
        pass
    raise invalid(
        f"{'.'.join(map(str, path))} cannot be changed from here. It may share a YAML anchor.",
        "Change it in the YAML view.",
    )


def _read_back(value: Any) -> Any:
    return parse(as_json([value])).data()[0]


def _with(data: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    key, rest = path[0], path[1:]
    if isinstance(key, int):
        items = list(data or [])
        new = _with(items[key] if key < len(items) else None, rest, value)
        items[key : key + 1] = [] if new is None else [new]
        return items
    if value is None and (key not in (data or {}) or not rest):
        return data and {name: old for name, old in data.items() if name != key}
    return {**(data or {}), key: _with((data or {}).get(key), rest, value)}


def _edit(text: str, node: Node, parent: tuple[Node, int] | None, path: Path, value: Any) -> str:
    entries = _entries(node)
    if node.kind == "mapping":
        keys: list[str | int] = [key.text for key, _ in entries]
        number = keys.index(path[0]) if path[0] in keys else len(entries)
    else:
        number = min(int(path[0]), len(entries))
    child = entries[number][1] if number < len(entries) else None
    if child and path[1:] and child.items and not child.alias:
        return _edit(text, child, (node, number), path[1:], value)
    new = _with(child.data() if child else None, path[1:], value)
    if new is None and not child:
        return text
    if new is None and parent and len(entries) == 1 and node.plain:
        # A block cannot be empty, so it becomes brackets.
        holder, place = parent
        key = _entries(holder)[place][0].text
        return _block(text, holder, place, key, {} if node.kind == "mapping" else [])
    return (_block if node.plain else _flow)(text, node, number, str(path[0]), new)


def _entries(node: Node) -> list[tuple[Node, Node]]:
    """The first and the last node of each."""
    return node.pairs if node.kind == "mapping" else [(item, item) for item in node.items]


def _flow(text: str, node: Node, number: int, key: str, value: Any) -> str:
    entries = _entries(node)
    written = as_json({key: value} if node.kind == "mapping" else [value])[1:-1]
    if number == len(entries):
        start = end = entries[-1][1].end
        first = entries[0][0]
        written = (f",\n{' ' * (first.column - 1)}" if first.line > node.line else ", ") + written
    else:
        start, end = entries[number][0].start, entries[number][1].end
        if value is None:
            written = ""
            if number + 1 < len(entries):
                end = entries[number + 1][0].start
            elif number:
                start = entries[number - 1][1].end
    indent = " " * (node.column + 1)
    kept = "".join(f" {comment}\n{indent}" for _, comment in _comments(text, node, start, end))
    return text[:start] + written + kept + text[end:]


def _block(text: str, node: Node, number: int, key: str, value: Any) -> str:
    entries = _entries(node)
    starts = [_entry_start(text, node, first) for first, _ in entries]
    indent = " " * (starts[0] - text.rfind("\n", 0, starts[0]) - 1)
    lines = []
    if value is not None:
        # The empty mapping keeps the list from being written in brackets.
        entry = as_yaml({key: value}) if node.kind == "mapping" else as_yaml([{}, value])[5:]
        lines = entry.removesuffix("\n").split("\n")
    if number == len(entries):
        end = _line_end(text, node)
        spaced = number > 1 and "\n\n" in text[entries[-2][1].end - 2 : starts[-1]]
        return (
            text[:end]
            + "\n" * (spaced and node.kind == "list")
            + _indented(lines, indent)
            + text[end:]
        )
    start, end = starts[number], _line_end(text, entries[number][1])
    line_start = text.rfind("\n", 0, start) + 1
    comments = _comments(text, node, start, end)
    if lines and comments and "\n" not in text[start : comments[0][0]]:
        lines[0] += f"  {comments.pop(0)[1]}"
    lines += [comment for _, comment in comments]
    # The first field of a list's entry shares its line with the dash.
    dash = text[line_start:start]
    rest = _indented(lines, indent) + text[end:]
    if dash.strip():
        rest = dash + rest[len(dash) :] if rest.startswith(indent) else f"{dash.rstrip()}\n{rest}"
    return text[:line_start] + rest


def _indented(lines: list[str], indent: str) -> str:
    return "".join(f"{indent}{line}\n" if line else "\n" for line in lines)


def _entry_start(text: str, node: Node, first: Node) -> int:
    if node.kind == "mapping":
        return first.start
    at = text.rindex("-", 0, first.start)
    while text[text.rfind("\n", 0, at) + 1 : at].strip():  # that dash was in a comment
        at = text.rindex("-", 0, at)
    return at


def _line_end(text: str, node: Node) -> int:
    """Where the line after the node's last word starts."""
    end = node.end
    while text[end - 1].isspace():
        end -= 1
    return text.index("\n", end) + 1


def _scalars(node: Node) -> Iterator[Node]:
    if node.kind == "text" or node.alias:
        yield node
    else:
        for item in node.items:
            yield from _scalars(item)


def _comments(text: str, node: Node, start: int, end: int) -> list[tuple[int, str]]:
    """Those between `start` and `end`, with their places."""
    found: list[tuple[int, str]] = []
    at = start
    for scalar in _scalars(node):
        if start <= scalar.start < end:
            # A block of text may have a comment on its first line.
            opens = text.index("\n", scalar.start) if text[scalar.start] in "|>" else scalar.start
            found += [(match.start(), match[0]) for match in _COMMENT.finditer(text, at, opens)]
            at = scalar.end
    return found + [(match.start(), match[0]) for match in _COMMENT.finditer(text, at, end)]
