"""Reading a handoff, in the orchestrator's shape or one of manual mode's. No I/O."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from ..api.specs import Finding, Handoff
from .documents import Fault, Json, seconds_in
from .records import BUILDER, HUMAN, PLANNER, Charter

FULL = 4
_CLAIMS = ("noNewMigrations", "noNewSecrets", "noNewWranglerVars")
_STEPS = ("preDeploySteps", "postDeploySteps", "manualSteps")
_TESTS = ("passed", "failed", "skipped", "newTests")
_SHORT_OF_IT = re.compile(
    r"fail|block|partial|reject|incomplete|unsuccess|error|progress|changes|needs|\bnot\b", re.I
)
_A_PASS = re.compile(
    r"\b(succe|approv|pass|complete|done|accept|verified|ready|green|lgtm\b|ok\b)", re.IGNORECASE
)
_MOST_ITEMS = 500
_LARGEST_SEQUENCE = 1_000_000


def rank(document: Json) -> int:
    """How much a shape can say. Of a turn's files, the fullest is its handoff; 0 is none at all."""
    if "nextAgent" in document or "specId" in _part(document, "metadata"):
        return FULL
    marks = {"handoff": 3, "created_by": 2, "current_agent": 1}
    return max((value for key, value in marks.items() if key in document), default=0)


def read(document: Json, author: str, sequence: int, charter: Charter) -> Handoff:
    """`author` and `sequence` stand in where a shape does not give them."""
    fields = _Fields(document)
    shape = rank(document) or FULL
    handoff = _orchestrated(fields) if shape == FULL else _manual(fields, shape, author, sequence)
    if fields.faults:
        raise Fault(" ".join(fields.faults))
    handoff.rejection = handoff.outcome.casefold() == "failed"
    _add_details(handoff, document)
    handoff.target = handoff.target or _usual_target(handoff, charter)
    return handoff


def digest(handoff: Handoff) -> str:
    """The same for a copy of a file, whenever that was received."""
    metadata = _part(handoff.document, "metadata") | {"received_at": None}
    whole = msgspec.json.encode(handoff.document | {"metadata": metadata}, order="sorted")
    return hashlib.sha256(whole).hexdigest()[:16]


def claims_safety(handoff: Handoff) -> bool:
    return all(handoff.claims.get(key) for key in _CLAIMS)


def is_success(handoff: Handoff) -> bool:
    """An outcome is free text, so only the words that are known to mean less count against it."""
    blocking = any(finding.severity == "blocking" for finding in handoff.findings)
    unmet = _part(handoff.document, "status").get("goalMet") is False
    failing = handoff.tests.get("failed")
    return not (_SHORT_OF_IT.search(handoff.outcome) or blocking or unmet or failing)


def vouches(handoff: Handoff) -> bool:
    """For a deploy that is not enough: `denied` or `skipped` is no pass, nor any unknown word."""
    return is_success(handoff) and bool(_A_PASS.search(handoff.outcome))


def role_named(text: str) -> str:
    """People write `Builder`, `builder-agent` or `Documentation`."""
    name = re.sub(r"[ _-]agent$", "", text.strip().casefold())
    return {"documentation": "docs", "user": "human"}.get(name, name)


def texts(value: Any) -> list[str]:
    """Agents write a list of sentences, one sentence, or a list of objects."""
    items = value if isinstance(value, list) else [value]
    return [text for item in items[:_MOST_ITEMS] if (text := _text(item))]


class _Fields:
    """Collects every fault, so that one round mends them all."""

    def __init__(self, document: Json) -> None:
        self._document = document
        self.faults: list[str] = []

    def at(self, path: str) -> Any:
        *parents, key = path.split(".")
        return (_part(self._document, parents[0]) if parents else self._document).get(key)

    def text(self, path: str, longest: int = 200) -> str:
        value = self.at(path)
        if isinstance(value, str) and value.strip() and len(value) <= longest:
            return value.strip()
        self._fault(path, f"text of 1 to {longest:,} characters")
        return ""

    def number(self, path: str) -> int:
        with suppress(msgspec.ValidationError):
            value = msgspec.convert(self.at(path), int, strict=False)
            if 0 <= value <= _LARGEST_SEQUENCE:
                return value
        self._fault(path, f"a whole number up to {_LARGEST_SEQUENCE:,}")
        return 0

    def time(self, path: str) -> float | None:
        if (seconds := seconds_in(self.at(path))) is None:
            self._fault(path, "a time such as 2026-05-01T09:00:00Z")
        return seconds

    def _fault(self, path: str, kind: str) -> None:
        found = self.at(path)
        shown = msgspec.json.encode(found).decode()[:60]
        fault = "is missing" if found is None else f"must be {kind}, not {shown}"
        self.faults.append(f"{path} {fault}.")


def _orchestrated(fields: _Fields) -> Handoff:
    return Handoff(
        spec=fields.text("metadata.specId"),
        role=role_named(fields.text("metadata.agent")),
        written_at=fields.time("metadata.timestamp"),
        sequence=fields.number("metadata.sequence"),
        outcome=fields.text("status.outcome", 2000),
        target=role_named(fields.text("nextAgent.target")),
        action=fields.text("nextAgent.action", 100_000),
        summary=_text(fields.at("status.notes") or fields.at("summary")),
        context=_text(fields.at("nextAgent.context")),
    )


def _manual(fields: _Fields, shape: int, author: str, sequence: int) -> Handoff:
    inside = "handoff." if shape == 3 else ""
    if shape == 3:
        role, target = fields.text("handoff.from_agent"), fields.text("handoff.to_agent")
    elif shape == 2:
        role, target = fields.text("created_by"), _text(fields.at("to_agent"))
    else:
        role, target = author, role_named(fields.text("current_agent"))
        target = "" if target == author else target
    return Handoff(
        spec=fields.text(f"{inside}task_id"),
        role=role_named(role),
        written_at=seconds_in(fields.at(f"{inside}created_at")),
        sequence=sequence,
        outcome=fields.text(f"{inside}status", 2000),
        target=role_named(target),
        action=_text(fields.at("for_next_agent")),
        summary=_text(fields.at("summary")),
        context=_text(fields.at("context")),
    )


def _usual_target(handoff: Handoff, charter: Charter) -> str:
    if handoff.rejection and handoff.role not in (PLANNER, BUILDER):
        return BUILDER
    goes_on = is_success(handoff) and handoff.role in charter.roles
    return charter.after(handoff.role) if goes_on else HUMAN


def _add_details(handoff: Handoff, document: Json) -> None:
    status, delivered = _part(document, "status"), _part(document, "deliverables")
    deploy, tests = _part(document, "deploymentInstructions"), _part(delivered, "testsStatus")
    handoff.document = document
    handoff.findings = list(_findings(_part(status, "reviewFindings")))
    handoff.unresolved = texts(status.get("unresolvedIssues") or document.get("unresolvedIssues"))
    handoff.deviations = texts(status.get("deviationsFromPlan"))
    handoff.known_issues = texts(_part(document, "nextAgent").get("knownIssues"))
    handoff.deploy_steps = [step for key in _STEPS for step in texts(deploy.get(key))]
    handoff.claims = {key: deploy[key] for key in _CLAIMS if isinstance(deploy.get(key), bool)}
    handoff.tests = {k: tests[k] for k in _TESTS if type(tests.get(k)) is int and tests[k] < 2**53}
    handoff.files = texts(delivered.get("filesReviewed"))


def _findings(found: Json) -> Iterator[Finding]:
    for severity in ("blocking", "medium", "low"):
        value = found.get(severity)
        counted = f"{value} not described" if value and type(value) is int else None
        yield from (Finding(severity, text) for text in texts(counted or value or None))


def _part(document: Json, key: str) -> Json:
    return value if isinstance(value := document.get(key), dict) else {}


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {text}" for key, item in value.items() if (text := _text(item)))
    if isinstance(value, list):
        return ", ".join(texts(value))
    return "" if value is None else str(value).strip()
