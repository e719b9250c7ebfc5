"""How Gentle AI's profiles and routing are printed."""

import click

from ...api.gentle import Profiles, Route, Routing
from ..display import describe, table

COMMANDS: dict[str, click.Command] = {}


def _rows(routes: dict[str, Route]) -> list[tuple[str, str, str]]:
    return [(role, r.model or "inherit", r.effort or "inherit") for role, r in routes.items()]


@describe.register
def _profiles(found: Profiles) -> str:
    rows = [
        ("" if number else name + " (active)" * (name == found.active), *row)
        for name, routes in found.profiles.items()
        for number, row in enumerate(_rows(routes) or [("", "", "")])
    ]
    return table([("PROFILE", "ROLE", "MODEL", "EFFORT"), *rows]) if rows else "None yet."


@describe.register
def _routing(found: Routing) -> str:
    rows = _rows(found.routes)
    return table([("ROLE", "MODEL", "EFFORT"), *rows]) if rows else "Every role inherits its model."
