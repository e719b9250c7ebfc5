"""A map from roles to models, as profiles and the global routing both hold one."""

import re

from ..api.gentle import Route
from ..errors import invalid
from .documents import Json

ORCHESTRATOR = "orchestrator"
_NOT_ROLES = ("workflow", "tier")
_OWN_KEYS = {"model", "thinking", "effort"}
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
_MODEL = re.compile(r"[A-Za-z0-9~@][\w.~:@/+%-]{0,199}", re.ASCII)


def checked_name(name: object, what: str) -> str:
    if not (isinstance(name, str) and _NAME.fullmatch(name)) or name in (
        "constructor",
        "prototype",
    ):
        raise invalid(
            f"Gentle AI takes no {what} named {str(name)[:80]!r}.",
            "Use up to 64 letters, digits, dots, dashes and underscores, from a letter or digit.",
        )
    return name


def checked_role(name: str) -> str:
    if name in _NOT_ROLES:
        raise invalid(f"Gentle AI uses {name} for a setting.", "Choose another name for the role.")
    return checked_name(name, "role")


def checked_route(model: str | None, effort: str | None) -> Route:
    if (model := (model or "").strip()) and not _MODEL.fullmatch(model):
        raise invalid(f"{model[:80]!r} is not a model's id.", "Write it as provider/model.")
    return Route(model or None, effort)


def routes_in(config: Json) -> dict[str, Route]:
    def text(value: object) -> str | None:
        return value if value and isinstance(value, str) else None

    found = {}
    for role, entry in config.items():
        if role in _NOT_ROLES:
            continue
        if isinstance(entry, str):
            found[role] = Route(text(entry))
        elif isinstance(entry, dict):
            effort = text(entry.get("thinking") or entry.get("effort"))
            found[role] = Route(text(entry.get("model")), effort)
    return found


def set_route(config: Json, role: str, route: Route) -> None:
    """The entry keeps its form and its other keys."""
    old = config.get(role)
    if isinstance(old, str) and route.model and not route.effort:
        config[role] = route.model
        return
    entry = old if isinstance(old, dict) else {}
    effort_key = "effort" if "effort" in entry and "thinking" not in entry else "thinking"
    wanted = {key: v for key, v in (("model", route.model), (effort_key, route.effort)) if v}
    config[role] = {k: v for k, v in entry.items() if k in wanted or k not in _OWN_KEYS} | wanted
