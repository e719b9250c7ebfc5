"""Checking the memory's settings."""

import re
from urllib.parse import urlsplit

from msgspec.structs import asdict, replace

from ..api.memory import LOCAL, MemorySettings, SetMemory, Store
from ..errors import invalid

_WEB = ("http", "https")
_BOLT = tuple(f"{name}{tls}" for name in ("bolt", "neo4j") for tls in ("", "+s", "+ssc"))
_SCHEMES = {"qdrant_url": _WEB, "ollama_url": _WEB, "neo4j_uri": _BOLT}


def changed(old: MemorySettings, request: SetMemory) -> MemorySettings:
    defaults = asdict(MemorySettings())
    given = {
        name: (value.strip() or defaults[name]) if isinstance(value, str) else value
        for name, value in asdict(request).items()
        if value is not None and name in defaults
    }
    for name, schemes in _SCHEMES.items():
        if given.get(name) and (name, given[name]) != ("qdrant_url", LOCAL):
            given[name] = _address(given[name], schemes)
    new = replace(old, **given)
    if not re.fullmatch(r"\w[\w-]{0,199}", new.qdrant_collection, re.ASCII):
        raise invalid("That is not a collection's name.", "Use letters, digits, _ and -.")
    return new


def _address(text: str, schemes: tuple[str, ...]) -> str:
    try:
        url = urlsplit(text)
        usable = url.scheme in schemes and url.hostname and url.port != 0 and "@" not in url.netloc
    except ValueError:
        usable = False
    if not (usable and text.isprintable() and " " not in text):
        remedy = f"Write it as {schemes[0]}://HOST:PORT, and give a password by its own option."
        raise invalid("That is not a store's address.", remedy)
    return text.rstrip("/")


def address_of(settings: MemorySettings, store: Store) -> str:
    return settings.qdrant_url if store == "qdrant" else settings.neo4j_uri


def content_of(settings: MemorySettings, store: Store) -> tuple[str, ...]:
    """When this changes, the store needs the whole history again."""
    vectors = (settings.qdrant_collection, settings.ollama_model) if store == "qdrant" else ()
    return address_of(settings, store), *vectors, *settings.only
