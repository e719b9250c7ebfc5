"""`bw:ITEM#FIELD`, which a saved agent holds in place of a secret."""

from typing import Any

from ..errors import Refusal

_PREFIX = "bw:"


def is_reference(value: str) -> bool:
    return value.startswith(_PREFIX)


def parse(reference: str) -> tuple[str, str]:
    """The item's name or id, and the field."""
    item, mark, field = reference.removeprefix(_PREFIX).rpartition("#")
    return (item, field) if mark else (field, "password")


def field_of(item: dict[str, Any], field: str) -> str:
    login = item.get("login") or {}
    fields = {each.get("name"): each.get("value") for each in item.get("fields") or ()} | {
        "password": login.get("password"),
        "username": login.get("username"),
        "url": next((each.get("uri") for each in login.get("uris") or ()), None),
        "notes": item.get("notes"),
    }
    if not (value := fields.get(field)):
        present = ", ".join(str(name) for name, value in fields.items() if value) or "nothing"
        raise Refusal(
            f"The Bitwarden item {item.get('name')!r} has no {field!r}. It has: {present}.",
            "Name one of those after the #, then resume the task.",
        )
    return str(value)
