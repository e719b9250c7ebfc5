"""Schemathesis loads this. It gives most requests real things to act on, and cuts waits short."""

import json
import random
from pathlib import Path
from urllib.parse import urlencode

import schemathesis

REAL = json.loads(Path("real.json").read_text())
chance = random.Random(1)


def shortened(value):
    if isinstance(value, list):
        return [shortened(item) for item in value[:20]]
    return value[:20] if isinstance(value, str) else value


@schemathesis.hook
def before_call(context, case, kwargs):
    of_a_run = case.operation.path.startswith("/api/runs/")
    for fields in (case.path_parameters, case.query, case.body):
        for name, value in fields.items() if isinstance(fields, dict) else ():
            real = REAL.get("run" if of_a_run and name == "id" else name)
            if real and isinstance(value, str) and chance.random() < 0.85:
                fields[name] = chance.choice(real)
    # Tornado hangs up on an address of over 64 kB, before iwf sees it.
    if (
        isinstance(case.query, dict)
        and len(urlencode(case.query, doseq=True, errors="replace")) > 60_000
    ):
        case.query = {name: shortened(value) for name, value in case.query.items()}
    # To wait for long is what these are for.
    for parameter in case.operation.query:
        if parameter.name in ("wait", "timeout"):
            case.query = {**(case.query or {}), parameter.name: 0.01}
