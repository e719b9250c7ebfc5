"""Finding the one handoff among the files that a turn wrote, or what is wrong with them."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from ..api.specs import Handoff
from ..errors import Refusal
from . import documents, shapes
from .charter import checked_id
from .documents import Fault, Json
from .records import ENDS, Charter, SpecRecord, SpecTurn

LATEST = "LATEST.json"
MOST_FILES = 50


def checked(
    document: Json, file: str, spec: SpecRecord, charter: Charter, role: str, taken: set[str]
) -> Handoff:
    """A handoff that `role` may give now. `taken` are the ids that a planner may not pick."""
    handoff = shapes.read(document, role, spec.sequence, charter)
    handoff.file, faults = file, []
    if not file.isprintable():
        faults.append("Its file's name must be one plain line.")
    if handoff.role != role:
        faults.append(f"It is signed {handoff.role!r}, but you are the {role}.")
    if handoff.target not in (targets := [*charter.roles, *ENDS]):
        faults.append(f"Its target {handoff.target[:80]!r} is none of: {', '.join(targets)}.")
    if spec.id and handoff.spec.casefold() != spec.id.casefold():
        faults.append(f"It is for the spec {handoff.spec!r}, but you work on {spec.id}.")
    if not spec.id and handoff.target not in ENDS:
        faults += _faults_of_pick(handoff.spec, taken)
    mark, digest = (handoff.sequence, handoff.role, handoff.target), shapes.digest(handoff)
    for old in spec.routed:
        # Under a new name and with something new to say, it supersedes the old one.
        again = (old.sequence, old.role, old.target) == mark and old.file == file
        if again or (old.digest == digest and shapes.rank(document) == shapes.FULL):
            faults.append(f"It repeats {old.file}, which is already routed.")
            faults.append(f"Write a new one, with the sequence {spec.sequence}.")
            break
    if faults:
        raise Fault(" ".join(faults))
    return handoff


def chosen(
    files: Mapping[str, bytes], spec: SpecRecord, charter: Charter, turn: SpecTurn, taken: set[str]
) -> Handoff:
    """A file that has gone back once is overlooked if its author has written another instead."""
    good: list[Handoff] = []
    faults: dict[str, tuple[int, str]] = {}
    for name, data in sorted(files.items()):
        rank = shapes.FULL
        try:
            rank = shapes.rank(document := documents.parse(data))
            good.append(checked(document, name, spec, charter, turn.role, taken))
        except Fault as fault:
            faults[name] = rank, f"{name}: {fault}"
    best = max((shapes.rank(handoff.document) for handoff in good), default=0)
    new = {name for name, data in files.items() if mark_of(name, data) not in turn.refused}
    if told := [t for n, (rank, t) in faults.items() if not good or (n in new and rank >= best)]:
        raise Fault("\n".join(told))
    if not good:
        raise Fault(f"There is no new handoff in {charter.folder(spec.id)}/.")
    good = [handoff for handoff in good if shapes.rank(handoff.document) == best]
    good = [handoff for handoff in good if handoff.file in new] or good
    if len({handoff.target for handoff in good}) > 1:
        routes = ", ".join(f"{handoff.file} to {handoff.target}" for handoff in good)
        raise Fault(f"A turn has one handoff, but these go different ways: {routes}.")
    return max(good, key=lambda handoff: (handoff.sequence, handoff.file))


def mark_of(name: str, data: bytes) -> str:
    return hashlib.sha256(ascii(name).encode() + data).hexdigest()[:16]


def contents(root: Path, names: list[str]) -> dict[str, bytes]:
    """Of those that are plain JSON files inside `root`."""
    found = {}
    for name in sorted(n for n in names if n.casefold().endswith(".json"))[-MOST_FILES:]:
        path = root.resolve() / name
        if path.is_file() and path.resolve() == path:
            with path.open("rb") as file:
                found[name] = file.read(documents.MAX_BYTES + 1)
    return found


def _faults_of_pick(spec_id: str, taken: set[str]) -> list[str]:
    try:
        if checked_id(spec_id).casefold() in {*taken, "spec-id", "none"}:
            return [f"The spec {spec_id} is taken, or is no spec. Pick another."]
    except Refusal as refusal:
        return [str(refusal)]
    return []
