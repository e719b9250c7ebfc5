"""The editor's larger edits, each as the changes to a workflow's values that keep it whole."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from ..errors import missing
from .templates import renamed_in

Data = dict[str, Any]
Change = tuple[list[str | int], Any]

_NAME_FIELDS = {"steps": "id", "inputs": "key", "agents": "name"}
_STEMS = {"steps": "step", "inputs": "input", "agents": "Agent "}
_REFERRING_FIELDS = {"steps": ("dependsOn", "to"), "inputs": (), "agents": ("agent", "judge")}


def add_entry(workflow: Data, section: str, after: str | None) -> list[Change]:
    field, entries = _NAME_FIELDS[section], workflow.get(section, [])
    taken = {entry.get(field) for entry in entries}
    names = (f"{_STEMS[section]}{number}" for number in count(len(entries) + 1))
    entry: Data = {field: next(name for name in names if name not in taken)}
    if section == "steps":
        agents = workflow.get("agents") or [{"name": "Claude"}]
        entry |= {"name": f"Step {len(entries) + 1}", "agent": agents[0]["name"]}
        entry |= {"dependsOn": [after]} if after else {}
        entry["prompt"] = "Say what to do."
    return [([section, len(entries)], entry)]


def set_arrow(workflow: Data, source: str, target: str, wanted: bool) -> list[Change]:
    for number, step in enumerate(workflow.get("steps", [])):
        if step.get("id") == target:
            others = [key for key in step.get("dependsOn", []) if key != source]
            return [_depends(number, [*others, source] if wanted else others)]
    raise missing(f"There is no step {target[:80]!r}.", "Look at the workflow's text.")


def remove_step(workflow: Data, number: int) -> list[Change]:
    removed, changes = _entry(workflow, "steps", number), []
    for at, step in enumerate(workflow["steps"]):
        if removed.get("id") in (before := step.get("dependsOn", [])):
            bridged = dict.fromkeys([*before, *removed.get("dependsOn", [])])
            changes.append(_depends(at, [key for key in bridged if key != removed["id"]]))
    return [*changes, (["steps", number], None)]


def rename(workflow: Data, section: str, number: int, name: str) -> list[Change]:
    field = _NAME_FIELDS[section]
    changes: list[Change] = [([section, number, field], name)]
    fold = str.casefold if section == "agents" else str  # steps call an agent in any case
    if old := _entry(workflow, section, number).get(field):
        for path, key, text in _texts(workflow, [], ""):
            refers = key in _REFERRING_FIELDS[section] and fold(text) == fold(old)
            if (now := name if refers else renamed_in(text, section, old, name)) != text:
                changes.append((path, now))
    return changes


def _entry(workflow: Data, section: str, number: int) -> Data:
    entries: list[Data] = workflow.get(section, [])
    if number >= len(entries):
        raise missing(f"The workflow has only {len(entries)} {section}.", "Count from 0.")
    return entries[number]


def _depends(number: int, steps: list[str]) -> Change:
    return ["steps", number, "dependsOn"], steps or None


def _texts(
    value: Any, path: list[str | int], key: str
) -> Iterator[tuple[list[str | int], str, str]]:
    """Each text, with its path and the field that holds it."""
    if isinstance(value, str):
        yield path, key, value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _texts(item, [*path, name], name)
    elif isinstance(value, list | tuple):
        for at, item in enumerate(value):
            yield from _texts(item, [*path, at], key)
