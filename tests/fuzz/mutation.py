"""Seeded damage to valid input. FUZZ=100 makes every fuzzer try a hundred times as much."""

import os
import random
import re
import time

from iwf.errors import Refusal

SCALE = int(os.environ.get("FUZZ", 1))
SEED = int(os.environ.get("FUZZ_SEED", 1))
CPU_SECONDS = 3
"""No input of these sizes needs a hundredth of it, unless it meets a quadratic path."""

PIECES = [
    *"\0\n\r\t \\/'\"{}[]():,-#&*!|>%@?~.=$`",
    *("\r\n", "\ufeff", "\u202e", "\u2028", "\x1b[", "é", "🎉", "İ", "²", "٣", "{{", "}}", "```"),
    *(
        "0",
        "-1",
        "1e999",
        "NaN",
        "9" * 30,
        "9" * 5000,
        "null",
        "true",
        "\\ud83d",
        "%00",
        "%ff",
        "://",
    ),
    *("&a ", "*a ", "<<: ", "!!python/name:os.system ", "!!binary ", "---\n", "(?", "{2,", "\\p{"),
]
VALUES = [
    *(None, True, False, 0, -1, 0.5, 2**31, 2**63, -(2**70), 10**400, 1e308, -1e308, 1e18),
    *("", " ", "x", "0", "-5", "1e999", "nan", "a\0b", "\ud83d", "../..", "-x", "a/", "x" * 70_000),
    *([], {}, [None], [[]], [{}], [""], [7], {"": None}, {"type": "text"}, {"text": 7}),
]


def damaged_text(chance, text, words=()):
    for _ in range(chance.choice([1, 1, 2, 3, 8])):
        start = chance.randint(0, len(text))
        end = min(start + chance.choice([0, 0, 1, 3, 20]), len(text))
        piece = chance.choice([chance.choice([*PIECES, *words]), text[start:end], ""])
        times = chance.choice([1] * 12 + [2, 30, 20_000 // (len(piece) or 1)])
        text = text[:start] + piece * times + text[end:]
    return text


def damaged_value(chance, value, others=()):
    """A copy in which one part is missing, or is something else."""
    if isinstance(value, dict) and value and chance.random() < 0.93:
        key = chance.choice(list(value))
        if chance.random() < 0.1:
            return {k: v for k, v in value.items() if k != key}
        return value | {key: damaged_value(chance, value[key], others)}
    if isinstance(value, list) and value and chance.random() < 0.8:
        at = chance.randrange(len(value))
        return [*value[:at], damaged_value(chance, value[at], others), *value[at + 1 :]]
    if isinstance(value, str) and chance.random() < 0.3:
        return damaged_text(chance, value)
    return chance.choice(others if others and chance.random() < 0.2 else VALUES)


def fuzz(make, check, cases):
    """`check` may refuse what `make` gives it, but it may not fail, and not refuse all."""
    chance, faults, accepted = random.Random(SEED), {}, 0
    for _ in range(cases * SCALE):
        case, began = make(chance), time.process_time()
        try:
            check(case)
            accepted += 1
        except Refusal as refusal:
            assert refusal.status < 500, refusal.cause[:300]
        except Exception as fault:
            last = fault.__traceback__
            while last.tb_next:
                last = last.tb_next
            place = f"{type(fault).__name__} at {last.tb_frame.f_code.co_filename}:{last.tb_lineno}"
            faults.setdefault(place, f"{str(fault)[:300]} for {_abridged(case)}")
        if time.process_time() - began > CPU_SECONDS:
            faults.setdefault("Too slow", _abridged(case))
    assert not faults, "\n\n".join(f"{place}: {fault}" for place, fault in faults.items())
    assert accepted > cases * SCALE // 100


def _abridged(case):
    return re.sub(r"(.{1,40}?)\1{20,}", r"\1(…)", ascii(case))[:1500]
