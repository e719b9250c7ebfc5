"""Writing values as YAML that reads well and reads back the same."""

import json
import re
from typing import Any

import msgspec
import yaml
from msgspec.structs import replace

from .definition import Workflow

_ORDER = ["id", "key", "name", "description", "type", "agent", "dependsOn", "inputs", "agents"]
_LAST = ["prompt", "steps"]
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # A block that keeps its trailing lines would also take the blank lines after it.
    block = "\n" in text.strip() and not text.endswith("\n\n") and not _UNPRINTABLE.search(text)
    odd = "\n" in text or "{{" in text or "'" in text[:1] or _UNPRINTABLE.search(text)
    return dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, "|" if block else '"' if odd else None
    )


def _list(dumper: _Dumper, items: list[Any]) -> yaml.SequenceNode:
    words = all(isinstance(item, str) and len(item) < 40 for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=words)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(list, _list)


def as_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**9)


def as_json(data: Any, indent: int | None = None) -> str:
    text = json.dumps(data, ensure_ascii=False, indent=indent)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def as_data(workflow: Workflow) -> dict[str, Any]:
    """With the fields in the order that people read them."""
    data = _ordered(msgspec.to_builtins(workflow))
    if not data.get("settings"):
        data.pop("settings", None)
    for section in data.keys() & {"inputs", "agents", "steps"}:
        data[section] = [*map(_ordered, data[section])]
    return data


def _ordered(fields: dict[str, Any]) -> dict[str, Any]:
    names = [*_ORDER, *(name for name in fields if name not in _ORDER + _LAST), *_LAST]
    return {name: fields[name] for name in names if name in fields}


def without_secrets(workflow: Workflow) -> Workflow:
    agents = [replace(agent, env=dict.fromkeys(agent.env, "")) for agent in workflow.agents]
    return replace(workflow, agents=agents, settings=replace(workflow.settings, hook_token=""))
