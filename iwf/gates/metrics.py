"""Tool metrics: a line for each tool call in `.claude/metrics/session-DATE.jsonl`."""

import json
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

METRICS_FOLDER = ".claude/metrics"


class Call(NamedTuple):
    at: float
    tool: str
    agent: str
    task: str
    duration_ms: float | None


def record(root: Path, calls: Iterable[Call]) -> None:
    folder = root / METRICS_FOLDER
    if not folder.resolve().is_relative_to(root.resolve()):
        return  # a link in a cloned repository
    lines = "".join(f"{json.dumps(_entry(call))}\n" for call in calls)
    if not lines:
        return
    folder.mkdir(parents=True, exist_ok=True)
    if not os.path.lexists(ignore := folder / ".gitignore"):
        ignore.write_text("*\n")
    name = folder / time.strftime("session-%Y-%m-%d.jsonl")
    # One write in append mode, so that sessions that run at once do not mix their lines.
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW
    with open(os.open(name, flags, 0o666), "wb", buffering=0) as file:  # noqa: PTH123
        file.write(lines.encode())


def _entry(call: Call) -> dict[str, object]:
    fields = call._asdict()
    return {
        "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(fields.pop("at")))
    } | fields
