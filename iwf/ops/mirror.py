"""The register as the file .ops-actions.json, which other tools read and edit."""

import time
from collections.abc import Iterable
from pathlib import Path

import msgspec

from ..api.ops import OpsAction
from ..teams import documents
from .extraction import fingerprint

FILE = ".ops-actions.json"
_MAX_BYTES = 50_000_000


def read(path: Path) -> list[OpsAction]:
    if not path.exists():
        return []
    listed = documents.read(path, _MAX_BYTES).get("actions")
    if isinstance(listed, list):  # null stands for a field's default
        listed = [
            {k: v for k, v in each.items() if v is not None} if isinstance(each, dict) else each
            for each in listed
        ]
    try:
        actions = msgspec.convert(listed, list[OpsAction], strict=False)
    except msgspec.ValidationError as error:
        raise documents.Fault(f"{error}.".replace("$", "actions")) from None
    for action in actions:
        action.task, action.description = None, action.description or action.title
        action.title = action.title or action.description[:120]
        action.fingerprint = action.fingerprint or fingerprint(action.spec_id, action.description)
    return actions


def text_of(actions: Iterable[OpsAction]) -> str:
    listed = sorted(actions, key=lambda action: action.id)
    now = documents.iso(time.time())
    return documents.pretty({"version": "1.0", "updated_at": now, "actions": listed})
