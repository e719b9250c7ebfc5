"""When the check-and-fix loop gives up. Nothing here does I/O."""

import hashlib
import re
from typing import NamedTuple

from msgspec import Struct

from ..api.gates import GateResult

MAX_ROUNDS = 50
MAX_REPEATS = 10
# Times, addresses, line numbers and temporary names differ between two runs of one error.
_INCIDENTAL = re.compile(r"/tmp/\S+|\b(?:0x)?[0-9a-f]{7,}\b|[\d.]+ ?m?s\b|\d+")
_FAILED_TESTS = re.compile(r"\b(\d{1,9}) (?:failed|failing)\b|(?:\bfail |\bfailures=)(\d{1,9})\b")


class Round(Struct):
    """A check that failed."""

    commit: str
    errors: dict[str, str]
    """A fingerprint of each failed gate's error."""
    failed_tests: int


class Halt(NamedTuple):
    reason: str
    undo_to: str | None = None


def round_of(commit: str, failures: list[GateResult]) -> Round:
    tests = "".join(failure.output for failure in failures if failure.gate == "test")
    counts = [int(first or second) for first, second in _FAILED_TESTS.findall(tests)]
    return Round(commit, {f.gate: _fingerprint(f) for f in failures}, counts[-1] if counts else 0)


def halt(rounds: list[Round], failures: list[GateResult], most: int = MAX_ROUNDS) -> Halt | None:
    """`failures` are those of the last of `rounds`."""
    now = rounds[-1]
    if all(failure.for_person for failure in failures):
        return Halt("No change to the work can mend this.")
    if len(rounds) > 1 and (how := _worsening(rounds[-2], now)):
        return Halt(f"The last fix made things worse: {how}.", rounds[-2].commit)
    for gate, error in now.errors.items():
        if sum(each.errors.get(gate) == error for each in rounds) >= MAX_REPEATS:
            return Halt(f"The {gate} gate has failed in the same way {MAX_REPEATS} times.")
    if len(rounds) >= most:
        return Halt(f"They still fail in round {len(rounds)}, which is the last.")
    return None


def _worsening(before: Round, now: Round) -> str | None:
    """A fix that mends one gate and breaks another is still on its way."""
    if not now.errors.keys() >= before.errors.keys():
        return None
    if broken := [gate for gate in now.errors if gate not in before.errors]:
        return f"it mended no gate and broke {' and '.join(broken)}"
    # Counts of type and lint errors are no guide, since one syntax error hides all the others.
    if now.failed_tests > before.failed_tests > 0:
        return f"{now.failed_tests} tests fail instead of {before.failed_tests}"
    return None


def _fingerprint(failure: GateResult) -> str:
    # Sorted, for tests that run in parallel. The first line may be cut anywhere.
    lines = _INCIDENTAL.sub("", failure.output).split("\n")
    text = "\n".join(sorted(lines[-40:]))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
