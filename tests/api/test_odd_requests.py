"""Every operation, called with odd values. It may refuse, but it may not fail."""

import random

from msgspec import inspect

from iwf.api import declarations
from iwf.client.fields import fields_of
from iwf.errors import Refusal

# These end the test's server or its sign-in, or act on the machine or the network.
LEFT_OUT = (
    "server.",
    "token.",
    "network.",
    "tailscale.",
    "update.",
    "awake.",
    "vault.",
    "connection.test",
    "alert.test",
    "push.",
)
TEXTS = [
    "",
    " ",
    "odd",
    "-x",
    "a\0b",
    "../../up",
    "/",
    "é\u202e🎉",
    "a\nb",
    "x" * 5000,
    "{{",
    "*",
    "0",
]
NUMBERS = [0, 1, -1, 2**31, 2**63]
WAITS = ("wait", "timeout")


def odd_value(chance, kind):
    match kind:
        case inspect.Metadata(type=inner) | inspect.UnionType(types=[inner, *_]):
            return odd_value(chance, inner)
        case inspect.LiteralType(values=values):
            return chance.choice(values)
        case inspect.EnumType(cls=members):
            return chance.choice(list(members)).value
        case inspect.BoolType():
            return chance.random() < 0.5
        case inspect.IntType() | inspect.FloatType():
            return chance.choice(NUMBERS)
        case inspect.ListType(item_type=item):
            return [odd_value(chance, item)]
        case inspect.DictType(value_type=value):
            return {chance.choice(TEXTS): odd_value(chance, value)}
        case inspect.StructType(fields=fields):
            return {field.name: odd_value(chance, field.type) for field in fields if field.required}
    return chance.choice(TEXTS)


def test_no_operation_fails_on_odd_values(own_iwf, repo):
    chance, faults = random.Random(7), {}
    tasks = [own_iwf.reviewed(repo, "echo a > a"), own_iwf.add(repo, start=False, command="true")]
    tasks.append(own_iwf.task.merge(own_iwf.reviewed(repo, "echo b > b").id))
    real = {"workspace": [tasks[0].workspace], "path": ["README.md"], "runtime": ["demo"]}
    real |= {name: [task.id for task in tasks] for name in ("id", "task", "source", "target")}
    # What removes things goes last, so that the rest has something to work on.
    for declaration in sorted(declarations().values(), key=lambda d: d.confirm is not None):
        for _ in range(0 if declaration.name.startswith(LEFT_OUT) else 12):
            values = {}
            for field in fields_of(declaration):
                if field.name in WAITS:
                    values[field.name] = 0
                elif field.name in real and not field.many and chance.random() < 0.85:
                    values[field.name] = chance.choice(real[field.name])
                elif field.required or chance.random() < 0.3:
                    value = odd_value(chance, field.type)
                    values[field.name] = [value] if field.many else value
            try:
                own_iwf.client.call(declaration.parse(values))
            except Refusal as refusal:
                if refusal.status >= 500:
                    faults[declaration.name] = (refusal.cause[:200], str(values)[:300])
    assert not faults, "\n".join(f"{name}: {fault}" for name, fault in faults.items())
