"""The server masks the secrets that it knows, and must never learn this machine's."""

import os
from collections.abc import Iterable

from ...agents.runtimes import RUNTIMES
from ...agents.starting import provider_keys


def own_keys() -> set[bytes]:
    keys = (provider_keys(runtime, os.environ) for runtime in RUNTIMES.values())
    return {os.fsencode(value) for found in keys for value in found.values()}


def blanked(data: bytes, keys: Iterable[bytes]) -> bytes:
    for key in keys:
        data = data.replace(key, b"*" * len(key))  # of the same length, so offsets hold
    return data
