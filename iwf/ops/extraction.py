"""Finding the manual steps in a handoff, and sorting them. No I/O."""

import hashlib
import re
import textwrap

from ..api.ops import OpsAction, Priority
from ..api.specs import Handoff
from ..tasks.text import one_line
from ..teams.records import HUMAN
from ..teams.shapes import texts

UNATTENDED = ("migration", "config", "bug")
"""The categories that an agent may take without approval."""
OPEN = ("pending", "in_progress")
_LONGEST = 4000
_VERBS = (
    "run|create|set|add|apply|configure|rotate|register|verify|update|enable|provision|generate"
)
_DONE = "applied|configured|created|set|run|added|registered|deployed|provisioned|verified|enabled"
_DNS = r"\bdns\b|\b(cname|mx|txt|spf|dkim|dmarc|aaaa) records?\b|\b(?-i:A) records?\b"
_ASKS = re.compile(
    rf"\b(must|needs? to|ha(s|ve) to)( manually)? (({_VERBS})|be( manually)? ({_DONE}))\b"
    rf"|\bnot yet( been)? ({_DONE})\b|\b(human|manual) (action|step|intervention)"
    rf"|\bmissing( \S+){{0,3}} (secret|migration)|\b(secret|migration)s?( \S+){{0,3}} missing"
    rf"|{_DNS}|\bwrangler [a-z]",
    re.IGNORECASE,
)
_NOTHING = re.compile(r"(none|n/?a|nothing|no (\S+ ){0,4}(needed|required|steps?))\b\W*$", re.I)
_CRITICAL = re.compile(
    rf"\bmust\b|\bnot yet\b|\bmissing\b.*(secret|migration)|(secret|migration).*\bmissing\b|{_DNS}",
    re.IGNORECASE,
)
_WARNING = re.compile(r"webhook|config|\bset ?up\b", re.IGNORECASE)
_CATEGORIES = {
    "migration": r"migrat|\bd1 execute\b",
    "secret": r"secret|api[ _-]?key|token\b|credential|password",
    "dns": _DNS,
    "webhook": r"webhook",
    "verification": r"\bverif|smoke[ -]test|\bconfirm",
    "config": r"config|\benv(ironment)? var|wrangler\.toml|\bsetting",
    "bug": r"\bbugs?\b|\bbroken\b|\bregression",
    "email_infra": r"e-?mail|\bsmtp\b|mailbox",
}
_CLAIMED = {
    "noNewMigrations": "New migrations must be applied before this is deployed",
    "noNewSecrets": "New secrets must be set before this is deployed",
}


def steps_in(handoff: Handoff) -> list[str]:
    deploy = handoff.document.get("deploymentInstructions")
    by_hand = texts(deploy.get("manualSteps")) if isinstance(deploy, dict) else []
    said = [*handoff.unresolved, *handoff.deploy_steps]
    said += [handoff.action] if handoff.target == HUMAN else []
    lines = [text[:_LONGEST] for text in said if text in by_hand or _ASKS.search(text[:_LONGEST])]
    claimed = [text for claim, text in _CLAIMED.items() if handoff.claims.get(claim) is False]
    return [text for text in lines if not _NOTHING.match(text)] + claimed


def fingerprint(spec_id: str, text: str) -> str:
    words = re.sub(r"#\d+|\bsequence\s+\d+", "", text.lower()).split()
    return "sha256:" + hashlib.sha256(f"{spec_id}:{' '.join(words)}".encode()).hexdigest()[:16]


def action_for(spec_id: str, text: str) -> OpsAction:
    """Without its id."""
    line = one_line(text[:_LONGEST])
    priority: Priority = (
        "critical" if _CRITICAL.search(line) else "warning" if _WARNING.search(line) else "info"
    )
    hits = (name for name, words in _CATEGORIES.items() if re.search(words, line, re.IGNORECASE))
    title = textwrap.shorten(line, 120, placeholder="…")
    return OpsAction(
        id="",
        spec_id=spec_id,
        title=title if title != "…" else f"{line[:119]}…",
        description=text,
        category=next(hits, "other"),
        priority=priority,
        fingerprint=fingerprint(spec_id, text),
    )


def priority_of(action: OpsAction) -> Priority:
    return action.priority_override or action.priority


def urgency(action: OpsAction) -> tuple[bool, int, str]:
    level = ("critical", "warning", "info").index(priority_of(action))
    return action.status not in OPEN, level, action.id
