"""How a concept adds a route of its own behind the guard, for what is not a JSON operation.

Each is in `iwf/<concept>/routes.py`, where the guard finds it.
"""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar
from urllib.parse import unquote

from tornado.web import RequestHandler

from ..api.operation import MAX_REQUEST_BYTES

Audience = Literal["user", "agents too", "cookie", "anyone"]
HandlerType = TypeVar("HandlerType", bound=type[RequestHandler])


class Route(NamedTuple):
    path: str
    handler: type[RequestHandler]
    audience: Audience
    max_bytes: int


_ADDED: list[Route] = []


def route(
    path: str, *, audience: Audience = "user", max_bytes: int = MAX_REQUEST_BYTES
) -> Callable[[HandlerType], HandlerType]:
    """Serve `path` with a `Handler` or a `Socket`, ahead of REST and the page.

    Its methods get each `{name}` of the path as a keyword; `{name*}` may hold slashes. The guard
    checks host, origin and size for every route. With the audience `anyone` it asks for no
    credential, and the handler must check one of its own. `cookie` is for iwf's own code: other
    ports of the host get that cookie too, so such a route must show no data and do nothing.
    """

    def add(handler: HandlerType) -> HandlerType:
        _ADDED.append(Route(path, handler, audience, max_bytes))
        return handler

    return add


@cache
def routes() -> list[Route]:
    for own in ("bundle", "document", "installable"):
        import_module(f"iwf.web.{own}")
    for path in sorted(Path(__file__).parents[1].glob("*/routes.py")):
        import_module(f"iwf.{path.parent.name}.routes")
    return _ADDED


@cache
def _pattern(path: str) -> re.Pattern[str]:
    one_part = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path.replace(".", r"\."))
    return re.compile(re.sub(r"\{(\w+)\*\}", r"(?P<\1>.*)", one_part))


def match_path(declared: str, path: str) -> dict[str, str] | None:
    """The values of the declared path's `{name}` parts, if `path` is one of its kind."""
    match = _pattern(declared).fullmatch(path)
    return match and {name: unquote(value) for name, value in match.groupdict().items()}
