"""YAML or JSON as a tree of text that remembers where each part was written.

Scalars are not interpreted here, so `no` and `1.10` stay as they were typed until a field's type
says otherwise.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import yaml

from .text import MAX_FILE_BYTES

MAX_DEPTH = 20
MAX_VALUES = 200_000
"""With aliases expanded."""
MAX_EXPANDED_BYTES = 4 * MAX_FILE_BYTES

_NULLS = ("", "~", "null", "Null", "NULL")
_ESCAPE = re.compile(r"\\u(d[89ab]..)\\u(d[c-f]..)|\\.", re.IGNORECASE)
_HINTS = {
    "\t": "Indent with spaces, not tabs.",
    "{{": 'Put a value that starts with {{ in "quotes".',
}


class Unreadable(Exception):
    def __init__(self, line: int, column: int, message: str, suggestion: str) -> None:
        super().__init__(f"line {line}: {message}")
        self.line, self.column, self.message, self.suggestion = line, column, message, suggestion


@dataclass(slots=True)
class Node:
    kind: Literal["text", "list", "mapping"]
    line: int
    column: int
    start: int
    end: int
    text: str = ""
    plain: bool = False
    """Written without quotes, or for a collection, without brackets."""
    items: list["Node"] = field(default_factory=list)
    """A mapping's are its keys and values in turn."""
    values: int = 1
    size: int = 0
    depth: int = 0
    alias: bool = False

    @property
    def null(self) -> bool:
        return self.kind == "text" and self.plain and self.text in _NULLS

    @property
    def pairs(self) -> list[tuple["Node", "Node"]]:
        return list(zip(self.items[::2], self.items[1::2], strict=True))

    def merged_pairs(self) -> list[tuple["Node", "Node"]]:
        """The mapping's own pairs, and then those that `<<` brings."""
        own = [(key, value) for key, value in self.pairs if not _merges(key, value)]
        seen = {key.text for key, _ in own}
        for key, value in self.pairs:
            if _merges(key, value):
                for source in value.items if value.kind == "list" else [value]:
                    brought = [pair for pair in source.merged_pairs() if pair[0].text not in seen]
                    seen.update(name.text for name, _ in brought)
                    own += brought
        return own

    def data(self) -> Any:
        """Plain lists, dictionaries and text."""
        if self.kind == "mapping":
            return {key.text: value.data() for key, value in self.merged_pairs()}
        if self.kind == "list":
            return [item.data() for item in self.items]
        return None if self.null else self.text


def _merges(key: Node, value: Node) -> bool:
    sources = value.items if value.kind == "list" else [value]
    return key.text == "<<" and key.plain and all(source.kind == "mapping" for source in sources)


def is_json(text: str) -> bool:
    return text.lstrip().startswith("{")


def normalised(text: str) -> str:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    # JSON may write an emoji as two escapes, which YAML has no way to read.
    return _ESCAPE.sub(_join_surrogates, text) if is_json(text) else text


def _join_surrogates(match: re.Match[str]) -> str:
    return bytes.fromhex(match[1] + match[2]).decode("utf-16-be") if match[1] else match[0]


def parse(text: str) -> Node:
    """The tree of text that is `normalised`."""
    if len(text.encode(errors="replace")) > MAX_FILE_BYTES:
        limit = f"The file is over the limit of {MAX_FILE_BYTES / 1e6:g} MB."
        raise Unreadable(1, 1, limit, "Keep long texts in files of their own.")
    try:
        return _build(text)
    except yaml.MarkedYAMLError as error:
        marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
        lines = text.split("\n")
        near = "".join("".join(lines[mark.line : mark.line + 1]) for mark in marks)
        hint = next((hint for sign, hint in _HINTS.items() if sign in near), None)
        raise Unreadable(
            marks[0].line + 1,
            marks[0].column + 1,
            f"This is not valid {'JSON' if is_json(text) else 'YAML'}: {error.problem}.",
            hint or "Check the indentation, and put text that holds a colon in quotes.",
        ) from None
    except (yaml.YAMLError, UnicodeError):
        odd = re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", text)
        before = text[: odd.start() if odd else 0].split("\n")
        message = "The file holds a control character, or is not UTF-8."
        raise Unreadable(len(before), len(before[-1]) + 1, message, "Save it as UTF-8.") from None


def _build(text: str) -> Node:
    # From events: the C composer recurses without a limit, and aliases must be counted.
    anchors: dict[str, Node] = {}
    stack: list[tuple[Node, str | None]] = [(Node("list", 1, 1, 0, 0), None)]
    event: Any
    for event in yaml.parse(text, yaml.CSafeLoader):
        start, end = event.start_mark, event.end_mark
        place = (start.line + 1, start.column + 1, start.index, end.index)
        if isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > MAX_DEPTH:
                message = f"This is nested over {MAX_DEPTH} levels deep."
                raise Unreadable(*place[:2], message, "Flatten it.")
            node = Node("mapping" if isinstance(event, yaml.MappingStartEvent) else "list", *place)
            node.plain = not event.flow_style
            stack.append((node, event.anchor))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            node, anchor = stack.pop()
            node.end = node.items[-1].end if node.plain else end.index
        elif isinstance(event, yaml.ScalarEvent):
            plain = not event.style and not event.tag
            node = Node("text", *place, event.value, plain, size=len(event.value))
            anchor = event.anchor
        elif isinstance(event, yaml.AliasEvent):
            node, anchor = _copy(anchors, str(event.anchor), place), None
        else:
            continue
        if anchor:
            anchors[anchor] = node
        _append(stack[-1][0], node)
    documents = [node for node in stack[0][0].items if not node.null]
    if not documents:
        raise Unreadable(1, 1, "The file is empty.", "Fill it in.")
    if len(documents) > 1:
        message = "A second document starts here."
        raise Unreadable(documents[1].line, 1, message, "Keep each in a file of its own.")
    return documents[0]


def _copy(anchors: dict[str, Node], name: str, place: tuple[int, int, int, int]) -> Node:
    if not (of := anchors.get(name)):
        message = f"The alias *{name} has no anchor before it."
        raise Unreadable(*place[:2], message, f"Define &{name} first, or put the text in quotes.")
    # A merge of merges is as deep as its chain, though it is written flat.
    if of.depth > MAX_DEPTH:
        raise Unreadable(*place[:2], "The aliases are nested too deeply.", "Write some out.")
    return replace(of, line=place[0], column=place[1], start=place[2], end=place[3], alias=True)


def _append(parent: Node, node: Node) -> None:
    parent.items.append(node)
    parent.values += node.values
    parent.size += node.size
    parent.depth = max(parent.depth, node.depth + 1)
    if parent.values > MAX_VALUES or parent.size > MAX_EXPANDED_BYTES:
        raise Unreadable(
            node.line,
            node.column,
            f"With its aliases expanded, the file is over the limit of {MAX_VALUES:,} values or "
            f"{MAX_EXPANDED_BYTES / 1e6:g} MB.",
            "Repeat less through aliases.",
        )
